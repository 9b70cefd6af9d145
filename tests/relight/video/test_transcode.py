import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest

from relight import ImageError, Light, Lighting, NoFaceError

av = pytest.importorskip("av")

from relight.video.transcode import relight_video  # noqa: E402

UNCHANGED = Lighting((), ambient=1)
DIM = Lighting((Light(intensity=0.5**2.2),), ambient=0)
FACE, WALL = np.s_[100:150, 103:153], np.s_[10:120, 215:250]
UNEVEN_MILLISECONDS = (0, 33, 70, 100, 200, 233)


def write_clip(
    path,
    image,
    times=UNEVEN_MILLISECONDS,
    *,
    codec="libx264",
    layout="yuv420p",
    sound=None,
    turn=None,
    tags=(),
    **colour,
):
    colour = {"colorspace": 1, "color_range": 1} | colour
    with av.open(path, "w") as output:
        output.metadata.update(tags)
        options = {"crf": "10"} | ({"x265-params": "log-level=none"} if codec == "libx265" else {})
        video = output.add_stream(codec, 30, options)
        coder = video.codec_context
        coder.height, coder.width, coder.pix_fmt = *image.shape[:2], layout
        video.time_base = coder.time_base = Fraction(1, 1000)
        for name, value in colour.items():
            setattr(coder, name, value)
        if turn:
            video.set_display_rotation(*turn)
        if sound:
            audio = output.add_stream(sound, 48_000, layout="mono")
            tone = av.AudioFrame.from_ndarray(
                np.sin(np.arange(12_000, dtype="f") / 9)[None] / 2, "flt", "mono"
            )
            tone.sample_rate, tone.pts = 48_000, 0
            output.mux(audio.encode(tone) + audio.encode(None))
        for time in times:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
            frame = frame.reformat(
                format=layout,
                dst_colorspace="ITU709" if colour["colorspace"] == 1 else None,
                dst_color_range=colour["color_range"],
            )
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            output.mux(video.encode(frame))
        output.mux(video.encode(None))
    return path


def frames(path):
    with av.open(path) as reader:
        return list(reader.decode(video=0))


def rgb(path):
    return frames(path)[-1].to_ndarray(format="rgb24").astype(float)


@pytest.fixture
def relit(ramp_relighter, tmp_path):
    def run(source, lighting=DIM, suffix=".mp4", **options):
        relight_video(ramp_relighter, source, tmp_path / f"out{suffix}", lighting, **options)
        return tmp_path / f"out{suffix}"

    return run


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".webm"])
def test_timestamps_and_sound_survive(relit, tmp_path, headshot, suffix):
    source = write_clip(tmp_path / "in.mp4", headshot, sound="aac")
    result = relit(source, suffix=suffix)
    times = np.array([frame.time for frame in frames(result)])
    times -= times[0]  # Matroska starts both streams after the sound's lead-in.
    assert times == pytest.approx([t / 1000 for t in UNEVEN_MILLISECONDS], abs=0.001)
    with av.open(source) as before, av.open(result) as after:
        if suffix == ".webm":
            sound = np.hstack([frame.to_ndarray() for frame in after.decode(audio=0)])
            assert sound.size == pytest.approx(12_000, abs=1500)
            assert sound.std() == pytest.approx(0.35, abs=0.03)
        else:
            assert list(map(bytes, after.demux(audio=0))) == list(map(bytes, before.demux(audio=0)))


@pytest.mark.parametrize(
    "colour", [{}, {"color_range": 2}, {"colorspace": 6}, {"layout": "yuv422p"}]
)
def test_the_face_is_lit_and_the_wall_keeps_its_colour(relit, tmp_path, headshot, colour):
    source = write_clip(tmp_path / "in.mp4", headshot, **colour)
    result = relit(source)
    before, after = frames(source)[0], frames(result)[0]
    assert (after.color_range, after.colorspace) == (before.color_range, before.colorspace)
    assert rgb(result)[WALL].mean((0, 1)) == pytest.approx(rgb(source)[WALL].mean((0, 1)), abs=1.2)
    assert rgb(result)[FACE].mean((0, 1)) == pytest.approx(headshot[FACE].mean((0, 1)) / 2, abs=2.5)


@pytest.mark.parametrize(
    ("degrees", "mirrored"), [(90, False), (180, False), (-90, False), (0, True), (90, True)]
)
def test_left_is_left_as_a_player_shows_it(relit, tmp_path, headshot, degrees, mirrored):
    mirror = np.fliplr if mirrored else np.asarray
    side = Lighting((Light(-80, intensity=0.4),), ambient=0)
    upright = rgb(relit(write_clip(tmp_path / "upright.mp4", headshot), side))
    stored = np.rot90(mirror(headshot), -degrees // 90)
    source = write_clip(tmp_path / "in.mp4", stored, turn=(degrees, mirrored))
    result = relit(source, side)
    matrices = [bytes(frames(path)[0].side_data["DISPLAYMATRIX"]) for path in (source, result)]
    assert matrices[0] == matrices[1]
    assert abs(mirror(np.rot90(rgb(result), degrees // 90)) - upright)[FACE].mean() < 3


# Halving a gamma-encoded value is -2.2 stops. In PQ that is about 0.15 of the signal's range.
@pytest.mark.parametrize(("transfer", "face_after"), [(18, 0.29), (16, 0.41)])
def test_hdr_stays_ten_bit_hdr_and_a_gain_means_exposure(
    relit, tmp_path, headshot, transfer, face_after
):
    grey = headshot.mean(2, keepdims=True).repeat(3, 2)
    image = np.uint8(grey * 0.56 * 255 / grey[FACE].mean())
    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": transfer}
    source = write_clip(tmp_path / "in.mov", image, codec="libx265", layout="yuv420p10le", **tags)
    result = relit(source)
    frame = frames(result)[0]
    assert frame.format.name == "yuv420p10le"
    assert {name: getattr(frame, name) for name in tags} == tags
    assert rgb(result)[WALL].mean() == pytest.approx(rgb(source)[WALL].mean(), abs=0.5)
    assert rgb(result)[FACE].mean() / 255 == pytest.approx(face_after, abs=0.025)


def test_an_odd_sized_gif(relit, tmp_path, headshot):
    from PIL import Image

    pictures = [Image.fromarray(np.roll(headshot, step, 1)[:255, :253]) for step in range(3)]
    pictures[0].save(tmp_path / "in.gif", save_all=True, append_images=pictures[1:], duration=100)
    result = relit(tmp_path / "in.gif", UNCHANGED)
    assert len(frames(result)) == 3
    assert abs(rgb(result) - pictures[-1]).mean() < 5


def test_location_is_dropped_unless_asked_for(relit, tmp_path, headshot):
    source = write_clip(
        tmp_path / "in.mov", headshot, tags={"location": "+48.8577+002.2950/", "title": "Hi"}
    )
    with av.open(relit(source, suffix=".mov")) as result:
        assert result.metadata["title"] == "Hi"
        assert "48.85" not in str(result.metadata)
    with av.open(relit(source, suffix=".mov", keep_location=True)) as result:
        assert "48.85" in result.metadata["location"]


def test_a_title_that_is_not_utf8_is_kept(relit, tmp_path, headshot):
    source = write_clip(tmp_path / "in.mov", headshot, tags={"title": "cafe!"})
    source.write_bytes(source.read_bytes().replace(b"cafe!", b"caf\xe9!"))
    with av.open(relit(source, suffix=".mov")) as result:
        assert result.metadata["title"].startswith("caf")


def test_memory_does_not_grow_with_length(relit, tmp_path, headshot, monkeypatch):
    class Unhurried(ThreadPoolExecutor):
        """So that memory is read between frames, and not while a thread is at work."""

        def submit(self, *task):
            future = super().submit(*task)
            future.result()
            return future

    monkeypatch.setattr("relight.pipeline.stream.ThreadPoolExecutor", Unhurried)
    held = []
    source = write_clip(tmp_path / "in.mp4", headshot, range(0, 3000, 33))
    tracemalloc.start()
    try:
        relit(source, on_progress=lambda _: held.append(tracemalloc.get_traced_memory()[0]))
    finally:
        tracemalloc.stop()
    assert held[-1] - held[20] < 2 * headshot.nbytes


@pytest.mark.parametrize("fault", ["text", "cut.mp4", "cut.mkv", "no face"])
def test_a_bad_video_leaves_nothing_behind(relit, tmp_path, headshot, fault):
    source = tmp_path / (fault if "." in fault else "in.mp4")
    write_clip(source, headshot * (fault != "no face"), range(0, 4000, 400))
    if fault != "no face":
        data = source.read_bytes()
        source.write_bytes(b"hello" if fault == "text" else data[:-400])
    with pytest.raises(NoFaceError if fault == "no face" else ImageError):
        relit(source)
    assert list(tmp_path.iterdir()) == [source]
