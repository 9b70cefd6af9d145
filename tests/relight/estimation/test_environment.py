import cv2
import numpy as np
import pytest

from relight import Environment, Light, LightError, read_environment
from relight.estimation import lamps, sphere

SEEDS = range(12)


def lit_by(*lights, room=0.01):
    """A map with a small lamp for each light."""
    radiance = np.full((len(sphere.AREAS), 3), room)
    for light in lights:
        lobe = np.exp(200 * (sphere.DIRECTIONS @ light.position - 1))
        radiance += np.outer(lobe / (lobe @ sphere.AREAS), light.power)
    return Environment(radiance.reshape(32, 64, 3))


def random_light(rng):
    place = rng.uniform(-85, 85), rng.uniform(-50, 60)
    return Light(*place, rng.uniform(0.5, 2), kelvin=rng.uniform(3000, 9000))


def apart(first, second):
    return sphere.degrees_between(np.array(first.position), np.array(second.position))


def ball(lights):
    normals = sphere.ball_normals(16)
    return sum(np.outer((normals @ one.position).clip(0), one.power) for one in lights) * 1.5


@pytest.mark.parametrize("seed", SEEDS)
def test_one_lamp_is_found_as_the_key_and_the_first_light(seed):
    lamp = random_light(np.random.default_rng(seed))
    environment = lit_by(lamp)
    for found in (environment.key_light, environment.lighting().lights[0]):
        assert apart(found, lamp) < 3
        assert sphere.degrees_between(np.array(found.power), np.array(lamp.power)) < 1


@pytest.mark.parametrize("seed", SEEDS)
def test_eight_lights_shade_a_ball_as_the_map_does(seed):
    rng = np.random.default_rng(seed)
    environment = lit_by(*(random_light(rng) for _ in range(seed + 1)), room=rng.uniform(0, 0.3))
    lights = environment.lighting().lights
    truth = sphere.matte_transport(16) @ environment.radiance.reshape(-1, 3)
    assert len(lights) <= 8
    assert np.abs(ball(lights) - truth).mean() < 0.06


def test_the_right_half_of_a_file_is_the_images_right_and_its_middle_is_behind():
    def key_of(row, column):
        panorama = np.full((256, 512, 3), 1e-3)
        panorama[row - 4 : row + 4, column - 4 : column + 4] = 100
        return Environment(panorama).key_light

    assert apart(key_of(128, 384), Light(90, 0)) < 3
    assert apart(key_of(64, 64), Light(-45, 45)) < 3
    assert abs(key_of(128, 256).azimuth) > 160


@pytest.mark.parametrize("degrees", [-70, 13, 400])
def test_turning_moves_a_frontal_lamp_to_that_azimuth(degrees):
    assert apart(lit_by(Light(0, 20)).turned(degrees).key_light, Light(degrees % 360, 20)) < 2


def test_a_saved_map_reads_back_and_its_scale_does_not_matter(tmp_path):
    environment = lit_by(Light(40, 20, kelvin=3500), room=0.2)
    Environment(900 * environment.radiance).save(tmp_path / "é.hdr")
    again = read_environment(tmp_path / "é.hdr")
    np.testing.assert_allclose(again.radiance, environment.radiance, rtol=0.04)


def test_the_spheres_are_lit_from_the_lamps_side():
    picture = lit_by(Light(60, 0), room=0.001).spheres(64)
    for one in np.hsplit(picture, 3):
        assert one[:, 32:].mean() > 1.2 * one[:, :32].mean()


def test_fill_comes_from_the_shadow_side_and_only_if_needed():
    hard = lamps.fill(lit_by(Light(70, 10)).radiance)
    assert hard.azimuth < -20
    assert hard.intensity > 0.15
    assert lamps.fill(lit_by(room=1).radiance).intensity < 0.01
    assert lamps.fill(lit_by(room=1).radiance, lift=2).intensity == pytest.approx(1, abs=0.15)


def hdr(pixels):
    return cv2.imencode(".hdr", np.float32(pixels))[1].tobytes()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a whole Radiance"),
        (hdr(np.ones((32, 64, 3)))[:200], "not a whole Radiance"),
        (cv2.imencode(".png", np.ones((32, 64, 3), np.uint8))[1].tobytes(), "not a whole Radiance"),
        (hdr(np.ones((32, 32, 3))), "twice as wide"),
        (hdr(np.zeros((32, 64, 3))), "black"),
    ],
    ids=["empty", "cut", "png", "square", "black"],
)
def test_a_bad_map_is_explained(tmp_path, content, cause, capfd):
    (tmp_path / "map.hdr").write_bytes(content)
    with pytest.raises(LightError, match=f"map.hdr: .*{cause}"):
        read_environment(tmp_path / "map.hdr")
    assert not capfd.readouterr().err
