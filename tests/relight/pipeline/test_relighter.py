"""The pipeline around the network, with maps that are known exactly."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from relight import ImageError, Light, NoFaceError, Relighter, RelightError
from relight.pipeline.timing import record_stages

FACE = np.s_[100:150, 200:250]
HALF_AS_BRIGHT = Light(intensity=0.5**2.2)


def test_the_photos_own_light_alone_changes_nothing(ramp_relighter, astronaut):
    np.testing.assert_array_equal(ramp_relighter.relight(astronaut, [], ambient=1), astronaut)


def test_the_background_is_untouched_and_the_whole_body_is_lit(ramp_relighter, astronaut):
    relit = ramp_relighter.relight(astronaut, HALF_AS_BRIGHT, ambient=0)
    for background in (np.s_[:140, :130], np.s_[:220, 330:]):
        np.testing.assert_array_equal(relit[background], astronaut[background])
    for subject in (FACE, np.s_[330:440, 100:200]):
        np.testing.assert_allclose(relit[subject], astronaut[subject] / 2, atol=2)


def test_there_is_no_step_at_the_crops_edge(ramp_relighter, astronaut):
    relit = ramp_relighter.relight(astronaut, Light(60, 40, 0.3), 0, mask=np.ones((512, 512), bool))
    bright = astronaut.max(2) > 120
    gain = relit.max(2) / np.maximum(astronaut.max(2), 1)
    assert np.ptp(gain[bright]) > 0.4
    assert abs(np.diff(gain, axis=0))[bright[1:] & bright[:-1]].max() < 0.025
    assert abs(np.diff(gain, axis=1))[bright[:, 1:] & bright[:, :-1]].max() < 0.025


def test_overlapping_people_are_lit_once(ramp_relighter, headshot):
    pair = np.hstack([headshot[:, :195], headshot[:, 65:]])
    portrait = ramp_relighter.prepare(pair, mask=np.ones(pair.shape[:2], bool))
    first, second = portrait.faces
    assert first.crop.within(second.crop).area > 0
    np.testing.assert_allclose(portrait.relight(HALF_AS_BRIGHT, 0), pair / 2, atol=1.5)


def test_a_small_face_in_a_large_photo_is_relit(ramp_relighter, headshot):
    photo = np.full((3000, 4000, 3), 110, np.uint8)
    photo[2000:2128, 900:1028] = cv2.resize(headshot, (128, 128), interpolation=cv2.INTER_AREA)
    face = np.s_[2052:2072, 954:974]
    relit = ramp_relighter.relight(photo, HALF_AS_BRIGHT, 0)
    np.testing.assert_allclose(relit[face], photo[face] / 2, atol=2)


def test_twelve_megapixels_keep_their_finest_detail(ramp_relighter, astronaut):
    photo = cv2.resize(astronaut[:384], (4001, 3001)) // 2
    photo[::2, ::2] += 20
    face = np.s_[800:1100, 1600:1900]
    relit = ramp_relighter.relight(photo, HALF_AS_BRIGHT, 0)
    np.testing.assert_allclose(relit[face], photo[face] / 2, atol=1)


@pytest.mark.parametrize("kind", ["soft", "empty", "full", "shifted"])
def test_a_callers_mask_is_followed_exactly(ramp_relighter, astronaut, kind):
    x = np.tile(np.arange(512), (512, 1))
    mask = {"soft": x / 511, "empty": x < 0, "full": x >= 0, "shifted": x > 230}[kind]
    relit = ramp_relighter.relight(astronaut, HALF_AS_BRIGHT, 0, mask=mask)
    np.testing.assert_allclose(relit, astronaut * (1 - mask[..., None] / 2), atol=2)
    np.testing.assert_array_equal(relit[mask == 0], astronaut[mask == 0])


@pytest.mark.parametrize("wall", [0, 250])
def test_the_soft_outline_of_a_callers_mask_leaves_no_halo(ramp_relighter, astronaut, wall):
    cover = np.tile(np.clip((400 - np.arange(512)) / 4, 0, 1), (512, 1))
    photo, edge = astronaut.copy(), np.s_[:, 360:]
    photo[edge] = (cover * 100 + (1 - cover) * wall)[edge][..., None]
    relit = ramp_relighter.relight(photo, HALF_AS_BRIGHT, 0, mask=cover)
    np.testing.assert_allclose(relit[..., 0][edge], (cover * 50 + (1 - cover) * wall)[edge], atol=2)


def test_the_default_light_joins_the_one_that_is_there_and_lifts_a_dim_photo(
    ramp_relighter, headshot
):
    def key(gain):
        return ramp_relighter.prepare(np.uint8(headshot * gain)).suggested.lights[0]

    rightward = np.linspace(-0.3, 1.7, 256).clip(0.3, 1)[:, None]
    assert key(rightward).azimuth > 30
    assert key(rightward[::-1]).azimuth < -30
    assert key(0.5).intensity > 1.8 * key(1).intensity


def test_the_default_light_keeps_the_sun_in_burnt_out_hair(ramp_relighter, headshot):
    backlit, everything = headshot.copy(), np.ones((256, 256), bool)
    backlit[20:150, 160:190] = 255
    assert ramp_relighter.prepare(headshot).suggested.ambient < 0.6
    assert ramp_relighter.prepare(backlit, mask=everything).suggested.ambient > 0.6


def test_sixteen_bits_stay_sixteen(ramp_relighter, astronaut):
    deep = astronaut.astype(np.uint16) * 256 + 100
    relit = ramp_relighter.relight(deep, HALF_AS_BRIGHT, 0)
    assert relit.dtype == np.uint16
    np.testing.assert_allclose(relit[FACE], deep[FACE] / 2, atol=2)


def test_after_prepare_only_a_moved_light_runs_the_network(ramp_relighter, ramp_network, astronaut):
    image = astronaut.copy()
    portrait = ramp_relighter.prepare(image)
    image[:] = 0
    portrait.relight([Light(40), Light(-100)])
    relit = portrait.relight([Light(50), Light(-100, intensity=2, kelvin=3000)])
    assert (ramp_network.encodes, ramp_network.shades) == (1, 3)
    direct = ramp_relighter.relight(astronaut, [Light(50), Light(-100, intensity=2, kelvin=3000)])
    np.testing.assert_array_equal(relit, direct)


def test_a_model_that_overflows_is_an_error_and_not_a_black_face(
    ramp_relighter, ramp_network, astronaut
):
    ramp_network.shade = lambda *_: [np.full((1, 3, 128, 128), np.nan, np.float32)] * 2
    with pytest.raises(RelightError, match="NaN"):
        ramp_relighter.relight(astronaut)


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (300, 200)])
@pytest.mark.parametrize("value", [0, 255])
def test_a_blank_picture_has_no_face(ramp_relighter, shape, value):
    with pytest.raises(NoFaceError):
        ramp_relighter.relight(np.full((*shape, 3), value, np.uint8))


@pytest.mark.parametrize(
    "image",
    [
        "photo.jpg",
        np.zeros((9, 9), np.uint8),
        np.zeros((3, 9, 9), np.uint8),
        np.zeros((9, 9, 4), np.uint8),
        np.zeros((0, 9, 3), np.uint8),
        np.zeros((9, 9, 3), np.float32),
        np.broadcast_to(np.uint8(0), (15000, 15000, 3)),
    ],
)
def test_a_wrong_array_is_refused(ramp_relighter, image):
    with pytest.raises(ImageError):
        ramp_relighter.relight(image)


@pytest.mark.parametrize(
    "mask", [np.ones((4, 4)), np.full((512, 512), np.nan), np.full((512, 512), 255.0)]
)
def test_a_wrong_mask_is_refused(ramp_relighter, astronaut, mask):
    with pytest.raises(ImageError, match="mask"):
        ramp_relighter.relight(astronaut, mask=mask)


def test_threads_may_share_a_relighter_and_a_portrait(headshot):
    relighter = Relighter("mobile")
    portrait = relighter.prepare(headshot)

    def work(index):
        light = Light(15 * index - 60)
        return relighter.relight(np.roll(headshot, index, 1), light), portrait.relight(light)

    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(work, range(8))), list(map(work, range(8))))


def test_stages_can_be_timed(ramp_relighter, headshot):
    with record_stages() as seconds:
        ramp_relighter.relight(headshot)
    assert set(seconds) == {"find", "mask", "encode", "shade", "mix", "composite"}


def test_importing_the_package_loads_no_runtime():
    heavy = {"torch", "onnxruntime", "ai_edge_litert", "pillow_heif", "av", "cv2"}
    code = (
        f"import sys, relight.cli; from relight import Light; assert not {heavy} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
