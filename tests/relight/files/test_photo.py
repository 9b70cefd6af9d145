import io
import struct
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageCms
from PIL.ExifTags import GPS, IFD, Base

from relight import ImageError
from relight.files.encoding import encode_photo
from relight.files.photo import Photo, decode_photo, read_photo
from relight.files.profiles import Profile, icc_for_primaries

pillow_heif.register_heif_opener()

SUFFIXES = {
    ".jpg": "JPEG",
    ".png": "PNG",
    ".webp": "WEBP",
    ".tif": "TIFF",
    ".heic": "HEIF",
    ".avif": "AVIF",
}
DISPLAY_P3 = Profile(icc_for_primaries(12))
# What a camera does to an upright picture before it tags it with each orientation.
STORED = {
    1: lambda x: x,
    2: np.fliplr,
    3: lambda x: np.rot90(x, 2),
    4: np.flipud,
    5: lambda x: x.swapaxes(0, 1),
    6: np.rot90,
    7: lambda x: np.rot90(x, 2).swapaxes(0, 1),
    8: lambda x: np.rot90(x, -1),
}


@pytest.fixture(scope="module")
def clean(headshot):
    return cv2.GaussianBlur(headshot[64:192, 80:176], (0, 0), 1.5)


@pytest.fixture(scope="module")
def deep(clean):
    return clean.astype(np.uint16) * 256 + np.random.default_rng(0).integers(
        0, 256, clean.shape, np.uint16
    )


def saved(image, kind, **options):
    file = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(
        file, kind, **options
    )
    return file.getvalue()


def exif_with(tags):
    exif = Image.Exif()
    exif.update(tags)
    return exif.tobytes()


def assert_alike(actual, expected, levels=3):
    assert actual.shape == expected.shape
    assert abs(actual.astype(float) - expected).mean() < levels


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("kind", SUFFIXES.values())
def test_every_orientation_comes_out_upright(clean, kind, orientation):
    data = saved(STORED[orientation](clean), kind, exif=exif_with({Base.Orientation: orientation}))
    assert_alike(decode_photo(data).srgb, clean)


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_sixteen_bits_come_out_upright_too(deep, suffix, orientation):
    stored = Photo(STORED[orientation](deep), exif=exif_with({Base.Orientation: orientation}))
    np.testing.assert_array_equal(decode_photo(encode_photo(stored, suffix)).pixels, deep)


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("P", "PNG"), ("L", "JPEG"), ("LA", "PNG")],
)
def test_other_colour_models_match_their_rgb_twin(clean, mode, kind):
    image = Image.fromarray(clean).convert(mode)
    photo = decode_photo(saved(image, kind))
    assert_alike(photo.srgb, np.asarray(image.convert("RGB")))
    written = Image.open(io.BytesIO(encode_photo(photo.edited(photo.editable // 2), ".png")))
    assert written.mode == (mode if photo.grey else "RGB")


def test_a_grey_photo_takes_on_a_coloured_light(clean):
    photo = decode_photo(saved(clean[..., 0], "PNG"))
    np.testing.assert_array_equal(
        decode_photo(encode_photo(photo.edited(clean), ".png")).pixels, clean
    )


def test_display_p3_has_the_published_primaries():
    srgb_red_in_p3 = DISPLAY_P3.from_srgb(np.uint8([[[255, 0, 0]]]))
    np.testing.assert_allclose(srgb_red_in_p3[0, 0], (234, 51, 35), atol=1)


def test_a_wide_gamut_photo_is_edited_like_its_twin_and_keeps_its_gamut(clean):
    pixels = DISPLAY_P3.from_srgb(clean).copy()
    pixels[0] = (0, 255, 0)
    photo = decode_photo(saved(pixels, "PNG", icc_profile=DISPLAY_P3.icc))
    edit = photo.editable.copy()
    edit[1:] //= 2
    result = photo.edited(edit)
    assert_alike(result.srgb[1:], clean[1:] // 2, 0.6)
    np.testing.assert_array_equal(result.pixels[0], pixels[0])


def test_a_heic_that_only_numbers_its_gamut(clean):
    data = saved(DISPLAY_P3.from_srgb(clean), "HEIF", color_primaries=12, quality=95, chroma=444)
    assert_alike(decode_photo(data).srgb, clean, 1.2)
    with pytest.raises(ImageError, match="PQ or HLG"):
        decode_photo(saved(clean, "HEIF", transfer_characteristics=16))


@pytest.mark.parametrize("depth", [8, 16])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_alpha_profile_and_capture_data_survive_and_location_does_not(clean, deep, suffix, depth):
    exif = exif_with(
        {
            Base.Model: "Phone 9",
            Base.Orientation: 1,
            IFD.Exif: {Base.DateTimeOriginal: "2020:01:02 03:04:05", Base.MakerNote: b"a preview"},
            IFD.GPSInfo: {GPS.GPSAreaInformation: b"my street"},
        }
    )
    pixels = clean if depth == 8 else deep
    alpha = None if suffix == ".jpg" else pixels[..., 1].copy()
    original = encode_photo(Photo(pixels, alpha, DISPLAY_P3, exif), ".png")
    data = encode_photo(decode_photo(original), suffix)

    tags = Image.open(io.BytesIO(data)).getexif()
    assert tags[Base.Model] == "Phone 9"
    assert tags.get_ifd(IFD.Exif)[Base.DateTimeOriginal] == "2020:01:02 03:04:05"
    assert b"my street" not in data
    assert b"a preview" not in data
    assert b"my street" in encode_photo(decode_photo(original, keep_location=True), suffix)

    copy = decode_photo(data)
    assert copy.profile.icc == DISPLAY_P3.icc
    assert copy.pixels.dtype == (pixels.dtype if suffix in (".png", ".tif", ".heic") else np.uint8)
    scale = np.iinfo(copy.pixels.dtype).max / 255
    assert_alike(copy.pixels / scale, clean)
    if alpha is not None:
        assert_alike(copy.alpha / scale, clean[..., 1])
    if suffix in (".png", ".tif"):
        np.testing.assert_array_equal(
            np.dstack([copy.pixels, *filter(np.any, [copy.alpha])]), np.dstack([pixels, alpha])
        )


@pytest.mark.parametrize(
    "options", [{}, {"byteorder": ">"}, {"compression": "zlib", "tile": (32, 32)}]
)
def test_sixteen_bit_tiffs_agree_with_another_library(deep, options):
    file = io.BytesIO()
    tifffile.imwrite(file, deep, photometric="rgb", **options)
    photo = decode_photo(file.getvalue())
    np.testing.assert_array_equal(tifffile.imread(io.BytesIO(encode_photo(photo, ".tif"))), deep)


def test_a_layout_that_opencv_would_scramble_is_refused(deep):
    file = io.BytesIO()
    tifffile.imwrite(file, deep.transpose(2, 0, 1), photometric="rgb", planarconfig="separate")
    with pytest.raises(ImageError, match="interleaved"):
        decode_photo(file.getvalue())


def test_a_malformed_tag_costs_neither_the_photo_nor_the_other_tags(clean):
    exif = exif_with({Base.Make: "abc", Base.Model: "Phone 9", Base.Orientation: 6})
    text_as_resolution = exif.replace(Base.Make.to_bytes(2), Base.XResolution.to_bytes(2))
    photo = decode_photo(saved(STORED[6](clean), "JPEG", exif=text_as_resolution))
    assert_alike(photo.srgb, clean)
    assert b"Phone 9" in encode_photo(photo, ".jpg")


def test_a_gain_map_and_its_xmp_are_dropped(clean):
    gain_map = Image.new("RGB", (8, 8))
    data = saved(clean, "MPO", save_all=True, append_images=[gain_map], xmp=b"<hdrgm:Version/>")
    written = encode_photo(decode_photo(data), ".jpg")
    assert Image.open(io.BytesIO(written)).format == "JPEG"
    assert b"hdrgm" not in written


def test_jpeg_refuses_to_lose_transparency(clean):
    with pytest.raises(ImageError, match="transparency"):
        encode_photo(Photo(clean, clean[..., 0]), ".jpg")
    assert encode_photo(Photo(clean, np.full_like(clean[..., 0], 255)), ".jpg")[:2] == b"\xff\xd8"


@pytest.mark.parametrize("depth", [8, 16])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_truncated_file_is_one_quiet_error(clean, deep, suffix, depth, capfd):
    data = encode_photo(Photo(clean if depth == 8 else deep), suffix)
    for length in (0, 20, len(data) // 2):
        with pytest.raises(ImageError) as error:
            decode_photo(data[:length])
        assert "\n" not in str(error.value)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("side", [15_000, 60_000])
def test_a_huge_picture_is_refused_before_it_is_decoded(clean, side):
    data = saved(clean, "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    with pytest.raises(ImageError, match="200 megapixels"):
        decode_photo(data[:12] + header + zlib.crc32(header).to_bytes(4) + data[33:])


def test_an_animation_is_not_cut_to_its_first_frame(clean):
    data = saved(clean, "WEBP", save_all=True, append_images=[Image.fromarray(255 - clean)])
    with pytest.raises(ImageError, match="animation"):
        decode_photo(data)


def test_a_profile_for_other_channels_is_ignored(clean):
    lab = ImageCms.ImageCmsProfile(ImageCms.createProfile("LAB")).tobytes()
    np.testing.assert_array_equal(decode_photo(saved(clean, "PNG", icc_profile=lab)).srgb, clean)


def test_real_files_survive_a_round_trip(shared_photos):
    for path in sorted(shared_photos.glob("formats/*.[hjpt]*[cfg]")):
        photo = read_photo(path)
        copy = decode_photo(encode_photo(photo.edited(photo.editable), ".tif"))
        np.testing.assert_array_equal(copy.pixels, photo.pixels, path.name)
        np.testing.assert_array_equal(copy.alpha, photo.alpha, path.name)
    cmyk, rgb = (read_photo(shared_photos / "formats" / f"face_{x}.jpg") for x in ("cmyk", "rgb"))
    assert_alike(cmyk.srgb, rgb.srgb, 8)
