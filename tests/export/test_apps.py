import pytest

from export.apps import App
from export.errors import ExportError
from runtimes.bundle import Bundle


@pytest.fixture
def android(tmp_path):
    (tmp_path / "android/src/main").mkdir(parents=True)
    return tmp_path / "android"


@pytest.fixture
def ios(tmp_path):
    (tmp_path / "ios/Camera.xcodeproj").mkdir(parents=True)
    return tmp_path / "ios"


def files_in(folder):
    return {it.relative_to(folder).as_posix() for it in folder.rglob("*") if it.is_file()}


def test_an_export_lands_in_the_app_without_its_reports(commands, ios, tmp_path):
    options = ("--target", "coreml", "--model", "mobile", "--size", "64", "--faces", "1")
    assert commands.export(*options, "--app", ios, "--out", tmp_path / "dist") is None
    name = "mobile-coreml-fp16-64"
    assert Bundle.load(ios / name).manifest == Bundle.load(tmp_path / "dist" / name).manifest
    assert {it.name for it in ios.iterdir()} == {name, "Camera.xcodeproj"}


def test_android_gets_only_the_bundles_own_files_and_keeps_its_assets(android, copy_of):
    bundle, assets = Bundle.load(copy_of("mobile-tflite-fp16")), android / "src/main/assets"
    (bundle.folder / "notes.txt").touch()
    folder = App.at(android).install(bundle)
    assert folder == assets / "mobile-tflite-fp16"
    (assets / "font.ttf").touch()
    (folder / "relight.tflite").write_text("stale")
    assert App.at(assets).install(bundle) == folder
    assert files_in(folder) == {"manifest.json", *Bundle.load(folder).manifest.files}
    assert {it.name for it in assets.iterdir()} == {"font.ttf", folder.name}


def test_a_file_added_to_an_earlier_export_is_never_lost(android, dist):
    app, bundle = App.at(android), Bundle.load(dist / "mobile-tflite-fp16")
    mine = app.install(bundle) / "reference/mine.txt"
    mine.write_text("mine")
    with pytest.raises(ExportError, match=r"mine\.txt is no part of the bundle"):
        app.install(bundle)
    assert mine.read_text() == "mine"


@pytest.mark.parametrize("name", ["photo.png", "manifest.json"])
def test_a_foreign_folder_stops_the_export_before_it_starts(commands, ios, tmp_path, name):
    foreign = ios / "full-coreml-fp16" / name
    foreign.parent.mkdir()
    foreign.write_text("{}")
    error = commands.export("--target", "coreml", "--app", ios, "--out", tmp_path / "dist")
    assert "will not be replaced" in error
    assert files_in(tmp_path) == {f"ios/full-coreml-fp16/{name}"}


@pytest.mark.parametrize(
    ("folder", "target", "message"),
    [
        ("android", "coreml", "Android app, which needs --target tflite"),
        ("android", "all", "Android app, which needs --target tflite"),
        ("ios", "tflite", "iOS app, which needs --target coreml"),
        (".", "tflite", "neither an Android module"),
        ("absent", "tflite", "is not a folder"),
    ],
)
@pytest.mark.usefixtures("android", "ios")
def test_the_wrong_target_or_folder_is_refused(commands, tmp_path, folder, target, message):
    options = ("--target", target, "--app", tmp_path / folder, "--out", tmp_path / "dist")
    assert message in commands.export(*options)
    assert not files_in(tmp_path)
