import math

import numpy as np
import pytest

from relight import ImageError, Light, Relighter
from runtimes.runner import RunOptions

DIM = Light(intensity=0.5**2.2)
FACE = np.s_[100:150, 103:153]


def on_wall(headshot, *lefts):
    frame = np.full((256, 900, 3), 150, np.uint8)
    for left in lefts:
        frame[:, left : left + 256] = headshot
    return frame


def test_the_first_frame_is_lit_in_full_and_a_frame_with_no_face_is_unchanged(
    ramp_relighter, headshot
):
    relit = ramp_relighter.stream().relight(headshot, DIM, 0)
    np.testing.assert_allclose(relit[FACE], headshot[FACE] / 2, atol=2)
    empty = on_wall(headshot)
    np.testing.assert_array_equal(ramp_relighter.stream().relight(empty, DIM, 0), empty)


def test_the_light_follows_a_moving_face(ramp_relighter, headshot):
    stream, sides = ramp_relighter.stream(), []
    for left in range(0, 400, 10):
        relit = stream.relight(on_wall(headshot, left), Light(80, intensity=0.3), 0)
        sides.append(relit[:, left:][FACE].mean() / headshot[FACE].mean())
        assert stream.face_count == 1
    assert sides == pytest.approx([0.3 ** (1 / 2.2)] * len(sides), abs=0.06)


def test_a_face_that_enters_fades_in(ramp_relighter, headshot):
    stream, frame = ramp_relighter.stream(), on_wall(headshot, 0)
    stream.relight(on_wall(headshot), DIM, 0)
    gains = [stream.relight(frame, DIM, 0)[FACE].mean() / frame[FACE].mean() for _ in range(24)]
    assert gains[-1] == pytest.approx(0.5, abs=0.02)
    assert abs(np.diff([1, *gains])).max() < 0.06


def test_a_lost_face_keeps_its_light_a_moment_and_fades_out(ramp_relighter, headshot, monkeypatch):
    stream = ramp_relighter.stream()
    stream.relight(headshot, DIM, 0)
    monkeypatch.setattr("relight.pipeline.faces._BlazeFace.detect", lambda *_: [])
    frames = [stream.relight(headshot, DIM, 0) for _ in range(30)]
    gains = [frame[FACE].mean() / headshot[FACE].mean() for frame in frames]
    assert gains[8] == pytest.approx(0.5, abs=0.02)
    assert gains[-1] == 1
    assert abs(np.diff(gains)).max() < 0.06


def test_a_cut_or_a_new_size_starts_afresh(ramp_relighter, headshot):
    stream = ramp_relighter.stream()
    for frame in (headshot, 255 - headshot[::-1], headshot, on_wall(headshot, 300)):
        np.testing.assert_array_equal(stream.relight(frame), ramp_relighter.stream().relight(frame))


def test_relight_all_gives_the_same_frames_from_a_reused_buffer(ramp_relighter, headshot):
    frames = [np.roll(headshot, 3 * step, 1) for step in range(6)]
    buffer, stream = np.empty_like(headshot), ramp_relighter.stream()
    camera = (np.add(frame, 0, out=buffer) for frame in frames)
    pipelined = list(ramp_relighter.stream().relight_all(camera, "loop"))
    np.testing.assert_array_equal(pipelined, [stream.relight(frame, "loop") for frame in frames])


def test_relight_all_keeps_time_and_counts_the_faces_of_the_frame_it_yields(
    ramp_relighter, headshot
):
    frames = [on_wall(headshot), *(on_wall(headshot, left) for left in (0, 4, 8, 12))]
    times = [0, 0.1, 0.2, 0.21, 0.4]
    serial, stream = ramp_relighter.stream(), ramp_relighter.stream()
    pipelined = stream.relight_all(frames, DIM, timestamps=times)
    for frame, seconds, relit in zip(frames, times, pipelined, strict=True):
        np.testing.assert_array_equal(relit, serial.relight(frame, DIM, timestamp=seconds))
        assert stream.face_count == serial.face_count
    assert stream.face_count == 1


def test_a_frame_that_fails_in_relight_all_does_not_hang_the_next(ramp_relighter, headshot):
    with pytest.raises(ImageError, match="timestamp"):
        list(ramp_relighter.stream().relight_all([headshot] * 3, timestamps=[0, math.nan, 1]))


def test_relight_all_on_half_the_threads_gives_the_same_frames(headshot):
    relighter, frames = Relighter("mobile", RunOptions(threads=2)), [headshot] * 3
    serial = list(map(relighter.stream().relight, frames))
    pipelined = list(relighter.stream().relight_all(frames))
    np.testing.assert_allclose(pipelined, serial, atol=1)


def test_a_bad_frame_or_timestamp_is_refused(ramp_relighter, headshot):
    with pytest.raises(ImageError, match="timestamp"):
        ramp_relighter.stream().relight(headshot, timestamp=math.nan)
    with pytest.raises(ImageError, match="RGB"):
        ramp_relighter.stream().relight(headshot[..., 0])
