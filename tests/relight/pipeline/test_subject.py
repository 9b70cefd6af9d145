import cv2
import numpy as np
import pytest
from skimage import data

from relight.files.photo import read_photo
from relight.pipeline.subject import SubjectFinder


@pytest.fixture(scope="module")
def finder():
    return SubjectFinder()


def test_the_crop_is_centred_masked_and_black_outside_the_photo(finder, headshot):
    (crop,) = finder.crops(headshot[50:], 128)
    assert crop.tensor.shape == (1, 3, 128, 128)
    assert crop.mask[48:80, 48:80].min() == 1
    assert not crop.image[:15].any()
    assert not crop.image[30:60, :12].any()
    nose = headshot[120:130, 123:133].mean((0, 1)) / 255
    np.testing.assert_allclose(crop.image[61:67, 61:67].mean((0, 1)), nose, atol=0.06)


def test_each_of_several_faces_is_found_once(finder, headshot):
    row = np.hstack([headshot, headshot[:, ::-1], headshot, headshot])
    faces = finder.find(np.vstack([row, row]), 256).faces
    assert sorted((int(f.x // 256), int(f.y // 256)) for f in faces) == list(np.ndindex(4, 2))


def test_a_crowd_is_scanned_until_its_faces_are_easy_to_see(finder, headshot):
    crowd = np.tile(cv2.resize(headshot, (128, 128), interpolation=cv2.INTER_AREA), (3, 12, 1))
    assert len(finder.find(crowd, 256).faces) == 36


def test_a_face_cut_by_the_frame_is_found(finder, astronaut):
    (face,) = finder.find(astronaut[:, 200:].copy(), 256).faces
    assert face.x < 50


def test_a_grey_face_that_fills_the_picture_is_all_subject(finder, astronaut):
    tight = cv2.resize(astronaut[85:165, 188:260, [1, 1, 1]].copy(), (180, 200))
    assert finder.find(tight, 256).matte.alpha.mean() > 0.97


@pytest.mark.parametrize("name", ["rocket", "coffee", "brick", "hubble_deep_field"])
def test_scenery_has_no_crops(finder, name):
    image = getattr(data, name)()
    assert finder.crops(image if image.ndim == 3 else np.dstack([image] * 3), 64) == []


def test_real_groups_profiles_and_tight_crops(finder, shared_photos):
    people = {"nasa_group3": 3, "pexels_two_outdoor": 2}
    paths = [*shared_photos.glob("varied/*.[jp]*g"), *shared_photos.glob("yale-b/*/*A+000E+00.*")]
    found = {path.stem: len(finder.crops(read_photo(path).srgb, 64)) for path in paths}
    assert found == {path.stem: people.get(path.stem, 1) for path in paths}


def test_a_dark_grey_backdrop_is_not_taken_for_the_subject(finder, shared_photos):
    image = read_photo(shared_photos / "formats" / "face_grey.jpg").srgb
    subject = finder.find(image, 256)
    covered = subject.matte.alpha.mean() * subject.canvas.grid.window.area
    assert covered < 0.4 * subject.photo.window.area


def test_a_mask_that_floods_the_picture_is_cut_back_to_the_person(finder, astronaut, monkeypatch):
    flood = np.ones((256, 256, 1), np.float32)
    monkeypatch.setattr(finder.segmenter._model, "run", lambda _: [flood])
    subject = finder.find(astronaut, 256)
    alpha, canvas = subject.matte.alpha, subject.canvas.grid
    assert alpha[canvas.part(subject.faces[0].around(0.8))[1]].min() == 1
    assert not alpha[:100, :40].any()


def test_several_threads_find_the_same_faces(finder, headshot, monkeypatch):
    group = np.hstack([headshot, headshot[:, ::-1], headshot])
    alone = finder.find(group, 256).faces
    monkeypatch.setattr("relight.pipeline.threads._WORTH_THREADS", 0)
    monkeypatch.setattr(cv2, "getNumThreads", lambda: 3)
    assert finder.find(group, 256).faces == alone
