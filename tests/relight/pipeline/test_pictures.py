"""What users of other relighters complain of, checked on the shipped networks."""

import cv2
import numpy as np
import pytest

from relight import Light, Relighter
from relight.contract import GAMMA

FACE = np.s_[95:160, 100:156]
LEFT, RIGHT = np.s_[110:150, 92:112], np.s_[110:150, 144:164]
CROWN, THROAT = np.s_[25:45, 112:144], np.s_[178:192, 115:145]
# Linear multipliers that take a light skin through the range of tones.
SKIN_TONES = [(1, 1, 1), (0.62, 0.48, 0.38), (0.3, 0.2, 0.14), (0.1, 0.065, 0.05)]


@pytest.fixture(scope="module", params=["mobile", "full"])
def relighter(request):
    return Relighter(request.param)


@pytest.fixture(scope="module")
def portrait(relighter, headshot):
    return relighter.prepare(headshot)


def hue(image):
    colour = image[FACE].mean((0, 1), keepdims=True, dtype=np.float32)
    return cv2.cvtColor(colour, cv2.COLOR_RGB2HSV)[0, 0, 0]


def flicker(frames, relit):
    """The mean change between relit frames, over that between the originals."""
    before, after = (abs(np.diff(np.int16(clip), axis=0)).mean() for clip in (frames, relit))
    return after / before


@pytest.mark.parametrize(
    ("light", "opposite", "near", "far"),
    [(Light(-60), Light(60), LEFT, RIGHT), (Light(0, 50), Light(0, -40), CROWN, THROAT)],
)
def test_a_light_brightens_the_side_that_it_names(portrait, light, opposite, near, far):
    named, other = portrait.relight(light, 0), portrait.relight(opposite, 0)
    assert named[near].mean() > 1.1 * other[near].mean()
    assert other[far].mean() > 1.1 * named[far].mean()


def test_brightness_follows_intensity_and_distance(portrait):
    levels = [portrait.relight(Light(30, intensity=i), 0)[FACE].mean() for i in (0.1, 0.4, 1, 3)]
    assert levels == sorted(set(levels))
    assert levels[1] / levels[0] == pytest.approx(4 ** (1 / GAMMA), rel=0.03)
    far = portrait.relight(Light(30, intensity=0.4, distance=2), 0)[FACE].mean()
    assert far == pytest.approx(levels[0], rel=0.15)


def test_colour_follows_the_lights(portrait):
    def blue_over_red(**fields):
        red, _, blue = portrait.relight(Light(**fields), 0)[FACE].mean((0, 1))
        return blue / red

    assert (
        blue_over_red(kelvin=3000) < 0.8 * blue_over_red() < 0.4 * blue_over_red(colour="#4080ff")
    )


@pytest.mark.parametrize("tone", SKIN_TONES)
def test_white_light_keeps_every_skins_hue_and_does_not_darken_it(relighter, headshot, tone):
    person = np.uint8(headshot * np.power(tone, 1 / GAMMA))
    portrait = relighter.prepare(person)
    assert hue(portrait.relight(Light(40, 20), 0)) == pytest.approx(hue(person), abs=5)
    assert 0.98 < portrait.relight("natural")[FACE].mean() / person[FACE].mean() < 1.3


def test_a_black_and_white_photo_stays_so(relighter, headshot):
    relit = relighter.relight(headshot[..., [1, 1, 1]], Light(50), 0)
    assert not np.ptp(relit, axis=2).any()


@pytest.mark.parametrize("padding", [((0, 0), (7, 0)), ((90, 0), (150, 300))])
def test_padding_and_shifts_change_little(relighter, portrait, headshot, padding):
    padded = np.pad(headshot, (*padding, (0, 0)), constant_values=200)
    relit = relighter.relight(padded, Light(50, 20), 0)[padding[0][0] :, padding[1][0] :]
    assert abs(np.int16(relit[FACE]) - portrait.relight(Light(50, 20), 0)[FACE]).mean() < 5


@pytest.mark.parametrize("lights", [None, "rembrandt"])
def test_a_noisy_still_does_not_flicker(relighter, headshot, lights):
    noise = np.random.default_rng(0).normal(0, 3, (12, *headshot.shape))
    frames = np.uint8(np.clip(headshot + noise, 0, 255))
    relit = np.array(list(relighter.stream().relight_all(frames, lights)))
    assert flicker(frames[:, *FACE], relit[:, *FACE]) < 1.2


def test_real_clips_do_not_flicker(shared_photos):
    av = pytest.importorskip("av")
    relighter = Relighter("mobile")
    for path in shared_photos.glob("video/*.[mg][ki][vf]"):
        with av.open(path) as reader:
            clip = [
                (frame.to_ndarray(format="rgb24"), frame.time) for frame in reader.decode(video=0)
            ]
        stream = relighter.stream()
        relit = [stream.relight(frame, timestamp=time) for frame, time in clip]
        assert stream.face_count
        assert flicker([frame for frame, _ in clip], relit) < 1.2, path.name
