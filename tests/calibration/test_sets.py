import json
import random
import zipfile

import numpy as np
import pytest
from PIL import Image
from skimage.data import astronaut

from calibration.cli import calibrate
from calibration.coverage import coverage
from calibration.faces import CalibrationError, Face, find_photos
from calibration.samples import spread_samples
from calibration.sets import DEFAULT_CALIBRATION, DEFAULT_PARITY, choose_faces, read_set, write_set
from relight.contract import TRAINED_DISTANCE, TRAINED_OFF_AXIS_DEGREES
from relight.pipeline.subject import SubjectFinder
from relight.skin import SKIN_TONES
from runtimes.errors import UserError

SKIN = {"light": (235, 200, 180), "medium": (185, 135, 100), "dark": (80, 50, 35)}


def flat_face(tone, name):
    return Face(name, name, np.full((64, 64, 4), (*SKIN[tone], 255), np.uint8))


@pytest.fixture
def photos(tmp_path):
    folder = tmp_path / "photos" / "nested"
    folder.mkdir(parents=True)
    Image.fromarray(astronaut()).save(folder / "astronaut.png")
    Image.new("RGB", (200, 200), "teal").save(folder / "wall.png")
    (folder / "notes.txt").write_text("not a photo")
    return folder.parent


def test_a_set_holds_the_crop_that_inference_uses(photos, tmp_path, capsys):
    calibrate([photos], tmp_path / "set.zip")
    (face,) = read_set(tmp_path / "set.zip").faces
    crop = SubjectFinder().crops(astronaut(), 512)[0]
    assert np.abs(face.rgba[..., :3] / 255 - crop.image).mean() < 0.01
    assert np.abs(face.rgba[..., 3] / 255 - crop.mask).max() < 0.003
    printed = capsys.readouterr().out
    assert "1 faces from 2 photos" in printed
    assert "warning: no sample has a dark skin tone" in printed


def test_a_set_is_reproducible_and_follows_its_seed(photos, tmp_path):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        calibrate([photos], tmp_path / name, seed=seed)
    a, b, c = ((tmp_path / name).read_bytes() for name in "abc")
    assert a == b != c


def test_bad_photos_are_named_and_leave_no_set(photos, tmp_path):
    (tmp_path / "empty").mkdir()
    for path, message in (
        (tmp_path / "absent", "does not exist"),
        (tmp_path / "empty", "holds no photos"),
        (photos / "nested/wall.png", "none of the photos shows a face"),
        (photos / "nested/notes.txt", r"notes\.txt"),
    ):
        with pytest.raises(UserError, match=message):
            calibrate([path], tmp_path / "set.zip")
    assert not (tmp_path / "set.zip").exists()


def test_photos_are_found_at_any_depth_but_not_where_hidden(tmp_path):
    root = tmp_path / ".photos"
    for name in ("b.JPG", "a/c.png", "._b.jpg", ".cache/d.jpg", "e.jpg/notes.txt"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    assert find_photos([root]) == [root / "a/c.png", root / "b.JPG"]


def test_a_photo_is_never_overwritten(photos):
    photo = photos / "nested/astronaut.png"
    with pytest.raises(CalibrationError, match="exists and is not a set"):
        calibrate([photos], photo)
    np.testing.assert_array_equal(Image.open(photo), astronaut())


def test_a_damaged_or_newer_set_is_refused(tmp_path):
    path = tmp_path / "set.zip"
    write_set(path, [flat_face("dark", "a")])
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(CalibrationError, match="is not a whole set"):
        read_set(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("set.json", json.dumps({"format_version": 2}))
    with pytest.raises(UserError, match="upgrade relight"):
        read_set(path)


def test_rare_skin_tones_are_kept_whatever_the_order():
    faces = [flat_face("light", f"light {n}") for n in range(20)]
    faces += [flat_face("dark", "dark"), flat_face("medium", "medium")] * 2
    choices = set()
    for seed in range(5):
        random.Random(seed).shuffle(faces)
        choices.add(tuple(face.name for face in choose_faces(faces, 4)))
    assert choices == {("light 0", "medium", "dark", "light 1")}


@pytest.mark.parametrize("faces", [1, 7, 48, 101])
def test_samples_use_every_face_under_trained_lights(faces):
    samples = spread_samples(faces, seed=faces)
    assert {sample.face for sample in samples} == set(range(faces))
    positions = np.array([sample.light[:3] for sample in samples])
    distances = np.linalg.norm(positions, axis=1)
    assert (
        TRAINED_DISTANCE[0] - 1e-3 < distances.min() < distances.max() < TRAINED_DISTANCE[1] + 1e-3
    )
    assert 120 < np.degrees(np.arccos(positions[:, 1] / distances)).max() < TRAINED_OFF_AXIS_DEGREES


def test_the_default_sets_are_small_complete_and_disjoint():
    calibration, parity = read_set(DEFAULT_CALIBRATION), read_set(DEFAULT_PARITY)
    assert DEFAULT_CALIBRATION.stat().st_size + DEFAULT_PARITY.stat().st_size < 1.5e6
    assert all(all(counts.values()) for counts in coverage(calibration).values())
    assert {face.skin_tone for face in parity.faces} == set(SKIN_TONES)
    sources = [face.source_sha256 for face in calibration.faces + parity.faces]
    assert len(set(sources)) == len(sources)
