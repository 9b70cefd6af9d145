import json
import shutil

import numpy as np
import pytest

from relight.errors import DatasetError
from relight.stage.command import render
from relight.stage.dataset import Capture, Dataset, encode_picture


@pytest.fixture(scope="module")
def options(library, tmp_path_factory):
    pack = tmp_path_factory.mktemp("assets") / "pack.npz"
    render(pack=pack)
    return {"assets": pack, "size": 128, "lights": 6, "workers": 1}


def test_shards_add_up_to_the_same_people_and_a_second_run_resumes(tmp_path, options, dataset):
    render(tmp_path, people=3, shard="2/2", **options)
    made = Dataset.open(tmp_path)
    assert made.people("train") == [made.path(1)]
    written = made.path(1).stat().st_mtime_ns
    render(tmp_path, people=3, **options)
    assert made.path(1).stat().st_mtime_ns == written
    assert made.people("validation") == [made.path(0)]
    for person in (1, 2):
        ours, theirs = (Capture.load(one.path(person)).pictures for one in (made, dataset))
        assert abs(ours.astype(int) - theirs).mean() < 0.05


def test_other_settings_never_mix_into_a_data_set(dataset, options):
    with pytest.raises(DatasetError, match="rendered with seed 0, not 5"):
        render(dataset.folder, seed=5, **options)


def test_a_data_set_from_before_bare_shoulders_resumes_without_them(dataset, options, tmp_path):
    folder = shutil.copytree(dataset.folder, tmp_path / "copy")
    description = json.loads((folder / "dataset.json").read_text())
    del description["settings"]["bare_shoulders"]
    (folder / "dataset.json").write_text(json.dumps(description))
    render(folder, people=1, **options)
    with pytest.raises(DatasetError, match=r"rendered with bare_shoulders 0\.0, not 0\.3"):
        render(folder, bare_shoulders=0.3, **options)


def test_bare_shoulders_reach_the_rendered_people(tmp_path, options):
    render(tmp_path, people=1, bare_shoulders=1, **options)
    assert Capture.load(Dataset.open(tmp_path).path(0)).traits["bare_shoulders"]


@pytest.mark.parametrize("shard", ["0/2", "3/2", "half"])
def test_a_bad_shard_is_explained(tmp_path, shard):
    with pytest.raises(DatasetError, match="K/N"):
        render(tmp_path, shard=shard)


@pytest.mark.parametrize("seed", range(5))
def test_stored_pictures_keep_their_linear_values(seed):
    rng = np.random.default_rng(seed)
    linear = rng.uniform(0.05, 1, (64, 64, 3)).astype(np.float32) * rng.uniform(0.01, 5)
    encoded, white = encode_picture(linear)
    np.testing.assert_allclose((encoded / 255) ** 2.2 * white, linear, rtol=0.02)


def test_damaged_and_newer_data_sets_are_explained(dataset, tmp_path):
    copy = Dataset.open(shutil.copytree(dataset.folder, tmp_path / "copy"))
    copy.path(1).write_bytes(copy.path(1).read_bytes()[:5000])
    with pytest.raises(DatasetError, match="not a whole relight capture"):
        Capture.load(copy.path(1))
    (copy.folder / "dataset.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(DatasetError, match="upgrade relight"):
        Dataset.open(copy.folder)
