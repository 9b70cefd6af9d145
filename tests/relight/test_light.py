import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from relight import PRESETS, Light, LightError, Lighting
from relight.light import as_lighting


@pytest.mark.parametrize(
    ("light", "position"),
    [
        (Light(), (0, 1, 0)),
        (Light(azimuth=90), (1, 0, 0)),
        (Light(azimuth=-90, distance=2), (-2, 0, 0)),
        (Light(elevation=90), (0, 0, 1)),
        (Light(azimuth=180), (0, -1, 0)),
    ],
)
def test_axes_are_right_toward_the_camera_and_up(light, position):
    assert light.position == pytest.approx(position)


@settings(derandomize=True, max_examples=50)
@given(st.floats(-179, 179), st.floats(-89, 89), st.floats(0.2, 50))
def test_position_round_trips(azimuth, elevation, distance):
    light = Light.from_position(*Light(azimuth, elevation, distance=distance).position, 2)
    expected = (azimuth, elevation, distance, 2)
    actual = (light.azimuth, light.elevation, light.distance, light.intensity)
    assert actual == pytest.approx(expected, abs=1e-6)


def test_temperature_changes_colour_and_not_brightness():
    assert Light(intensity=2).power == pytest.approx((2, 2, 2))
    warm, cool = Light(kelvin=3000).power, Light(kelvin=10000).power
    assert warm[0] > warm[1] > warm[2]
    assert cool[0] < cool[1] < cool[2]
    assert np.dot(warm, (0.2126, 0.7152, 0.0722)) == pytest.approx(1)


def test_colour_is_hex_or_numbers():
    assert Light(colour="#FF0033") == Light(colour=np.array([1, 0, 0.2]))


@pytest.mark.parametrize(
    "fields",
    [
        {"azimuth": math.nan},
        {"azimuth": "left"},
        {"elevation": math.inf},
        {"intensity": -1},
        {"intensity": True},
        {"distance": 0},
        {"kelvin": 10},
        {"colour": "red"},
        {"colour": (255, 0, 0)},
        {"colour": (1, 1)},
    ],
)
def test_a_bad_field_is_named(fields):
    with pytest.raises(LightError, match=next(iter(fields))):
        Light(**fields)


def test_every_way_to_name_a_lighting():
    key = Light(40)
    assert as_lighting(key, 0) == as_lighting([key], 0) == Lighting((key,), 0)
    assert as_lighting("Rembrandt") == PRESETS["rembrandt"]
    assert as_lighting("split", 0.7) == Lighting(PRESETS["split"].lights, 0.7)
    assert as_lighting(None) == PRESETS["natural"]
    for lights, ambient in [("disco", None), (40, None), ([key, 1], None), (key, math.nan)]:
        with pytest.raises(LightError):
            as_lighting(lights, ambient)
