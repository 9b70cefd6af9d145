import json
import random

import pytest

from runtimes.bundle import Bundle, BundleError, staged_folder
from runtimes.errors import UserError


def edit_manifest(bundle, **changes):
    path = bundle.folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_sealed_bundle_loads_as_it_was_written(bundle):
    assert Bundle.load(bundle.folder) == bundle
    assert set(bundle.manifest.files) == {
        "negate.onnx",
        "reference/noise/x.bin",
        "reference/noise/y.bin",
    }
    assert bundle.model_bytes() == (bundle.folder / "negate.onnx").stat().st_size


@pytest.mark.parametrize("damage", [lambda data: data[:-1], lambda data: b"x" + data[1:]])
@pytest.mark.parametrize("name", ["negate.onnx", "reference/noise/y.bin"])
def test_a_truncated_or_altered_file_is_named(bundle, name, damage):
    path = bundle.folder / name
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(BundleError, match=f"{name} is truncated or altered"):
        Bundle.load(bundle.folder)


def test_a_missing_file_is_named(bundle):
    (bundle.folder / "negate.onnx").unlink()
    with pytest.raises(BundleError, match=r"negate\.onnx is missing"):
        Bundle.load(bundle.folder)


def test_a_newer_format_asks_for_an_upgrade_whatever_else_it_holds(bundle):
    edit_manifest(bundle, format_version=2, graphs="something new")
    with pytest.raises(UserError, match=r"has format 2.*upgrade relight"):
        Bundle.load(bundle.folder)


def test_a_manifest_cut_anywhere_gives_one_line(bundle):
    path = bundle.folder / "manifest.json"
    whole = path.read_bytes()
    for length in random.Random(0).sample(range(len(whole)), 30):
        path.write_bytes(whole[:length])
        with pytest.raises(BundleError, match="is damaged") as caught:
            Bundle.load(bundle.folder)
        assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    "changes", [{"files": {"../other": "0"}}, {"files": {"/other": "0"}}, {"graphs": {}}]
)
def test_a_manifest_that_leaves_its_folder_or_has_no_graph_is_refused(bundle, changes):
    edit_manifest(bundle, **changes)
    with pytest.raises(BundleError, match="is damaged"):
        Bundle.load(bundle.folder)


def test_a_plain_folder_is_neither_loaded_nor_replaced(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(BundleError, match="is not a bundle"):
        Bundle.load(tmp_path)
    with pytest.raises(BundleError, match="will not be replaced"), staged_folder(tmp_path):
        pass
    assert (tmp_path / "thesis.txt").read_text() == "mine"


def test_an_interrupted_write_leaves_the_old_bundle_and_nothing_else(bundle):
    with pytest.raises(KeyboardInterrupt), staged_folder(bundle.folder) as staging:
        (staging / "negate.onnx").write_text("half")
        raise KeyboardInterrupt
    assert Bundle.load(bundle.folder) == bundle
    assert list(bundle.folder.parent.iterdir()) == [bundle.folder]


def test_a_finished_write_replaces_the_whole_bundle(bundle):
    with staged_folder(bundle.folder) as staging:
        (staging / "new").touch()
    assert [path.name for path in bundle.folder.parent.rglob("*")] == ["a bundle", "new"]
