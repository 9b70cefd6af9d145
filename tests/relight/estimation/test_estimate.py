import json
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from relight import Environment, Estimator, Light, NoFaceError, Relighter, read_environment
from relight.cli import main


@pytest.fixture(scope="module")
def estimator():
    return Estimator()


@pytest.fixture(scope="module")
def lit(headshot):
    portrait = Relighter("mobile").prepare(headshot)
    return lambda *angles: portrait.relight(Light(*angles, intensity=1.3), ambient=0.03)


@pytest.fixture
def run(tmp_path, monkeypatch, capfd, headshot, lit):
    """Runs `relight`, and returns its errors."""
    monkeypatch.chdir(tmp_path)
    Image.fromarray(headshot).save("me.png")
    Image.fromarray(lit(-60, 10)).save("left.png")
    Image.new("RGB", (64, 64)).save("nobody.png")

    def run(arguments):
        monkeypatch.setattr(sys, "argv", ["relight", *arguments.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        code = stop.value.code
        errors = code if isinstance(code, str) else capfd.readouterr().err
        assert bool(code) == bool(errors)
        return errors

    return run


def pixels(path):
    return np.asarray(Image.open(path))


def right_over_left(image):
    return image[100:150, 140:165].mean() / image[100:150, 90:115].mean()


@pytest.mark.parametrize(("azimuth", "elevation"), [(-55, 10), (55, 10), (0, 50), (20, -30)])
def test_a_light_that_was_put_there_is_found(estimator, lit, azimuth, elevation):
    key = estimator.estimate(lit(azimuth, elevation)).key_light
    assert np.dot(key.position, Light(azimuth, elevation).position) > np.cos(np.radians(25))


def test_a_mirrored_photo_has_a_mirrored_light(estimator, lit):
    one, other = (estimator.estimate(lit(45, 20)[:, ::step]).key_light for step in (1, -1))
    assert other.azimuth == pytest.approx(-one.azimuth, abs=10)


def test_a_warmer_photo_has_a_warmer_light(estimator, headshot):
    warm = (headshot * [1, 0.88, 0.7]).astype(np.uint8)
    plain, tinted = (estimator.estimate(one).key_light.power for one in (headshot, warm))
    assert tinted[2] / tinted[0] < 0.8 * plain[2] / plain[0]


def test_depth_and_exposure_hardly_matter(estimator, lit):
    photo = lit(40, 20)
    copies = (photo, photo.astype(np.uint16) * 257, (photo * 0.6).astype(np.uint8))
    first, *others = (np.array(estimator.estimate(one).key_light.position) for one in copies)
    assert all(first @ other > np.cos(np.radians(5)) for other in others)


def test_no_face_is_an_error(estimator):
    with pytest.raises(NoFaceError):
        estimator.estimate(np.zeros((64, 64, 3), np.uint8))


def test_the_command_writes_the_map_the_lights_and_the_spheres(run, estimator):
    assert not run("estimate left.png -o out/light.hdr --json out/light.json")
    expected = estimator.estimate(pixels("left.png"))
    document = json.loads(Path("out/light.json").read_text())
    assert document["key_light"]["azimuth"] == pytest.approx(expected.key_light.azimuth, abs=0.01)
    assert Light(**document["lights"][0]).azimuth < -20
    saved = read_environment("out/light.hdr").key_light
    assert saved.elevation == pytest.approx(expected.key_light.elevation, abs=0.5)
    np.testing.assert_array_equal(pixels("out/light-spheres.png"), expected.spheres())


def test_like_and_env_move_the_light_and_auto_fills_the_shadow(run, headshot):
    assert not run("estimate left.png -o left.hdr")
    for name, arguments in {
        "like": "me.png --like left.png",
        "env": "me.png --env left.hdr",
        "turned": "me.png --env left.hdr --turn 120",
        "auto": "left.png --auto",
    }.items():
        assert not run(f"apply {arguments} -o {name}.png --model mobile")
    before = right_over_left(headshot)
    assert right_over_left(pixels("like.png")) < 0.7 * before
    assert right_over_left(pixels("turned.png")) > 1.3 * before
    assert np.abs(pixels("env.png") - pixels("like.png").astype(int)).mean() < 1
    assert right_over_left(pixels("auto.png")) > 1.3 * right_over_left(pixels("left.png"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("estimate nobody.png -o x.hdr", "nobody.png: no face"),
        ("estimate me.png -o x.exr", "must end in .hdr"),
        ("estimate me.png --spheres me.png --force", "is an input"),
        ("estimate me.png --json left.png", "--force"),
        ("estimate me.png -o x.hdr --json x.hdr", "file of their own"),
        ("estimate me.png --model mobile", "does not estimate"),
        ("apply me.png -o x.png --like nobody.png", "nobody.png: no face"),
        ("apply me.png -o left.png --like left.png --force", "is an input"),
        ("apply me.png -o x.png --env left.png", "left.png: not a whole Radiance"),
        ("apply me.png -o x.png --auto --preset loop", "not both"),
        ("apply me.png -o x.png --auto --azimuth 3", "takes no --azimuth"),
        ("apply me.png -o x.png --turn 3", "goes with"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(run, arguments, cause):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cause in run(arguments)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_auto_on_a_video_waits_for_a_face(run, lit):
    frames = [Image.new("RGB", (256, 256)), *[Image.fromarray(lit(-60, 10))] * 8]
    frames[0].save("clip.gif", save_all=True, append_images=frames[1:], duration=40)
    assert not run("apply clip.gif -o clip.mp4 --auto --model mobile")
    assert Path("clip.mp4").stat().st_size > 1000


def test_eval_beats_the_mean_map_and_draws_its_pictures(run, dataset):
    for place, (row, column) in {"indoor": (12, 8), "outdoor": (6, 50)}.items():
        for turn in range(3):
            radiance = np.full((32, 64, 3), 0.05)
            radiance[row + 3 * turn, column] = 300
            Environment(radiance).save(f"maps/{place}/{turn}.hdr")
    outputs = "--json f.json --sheet sheet.png --plots plots.png"
    assert not run(f"eval {dataset.folder} --environments maps {outputs}")
    rows = json.loads(Path("f.json").read_text())["figures"]
    errors = {(row["result"], row["group"]): row["diffuse_si_rmse"] for row in rows}
    assert errors["estimate", "all"] < 0.7 * errors["mean map", "all"]
    assert {"indoor", "outdoor"} < {group for _, group in errors}
    assert pixels("sheet.png").any()
    assert pixels("plots.png").std() > 0
    assert "--environments" in run(f"eval {dataset.folder} --model estimator")
