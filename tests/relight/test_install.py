"""The built wheel, used from outside the checkout."""

import importlib.util
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
MODELS = ROOT / "relight" / "pipeline" / "models"
BASE_INSTALL_OFFLINE = """
import sys
sys.modules.update(dict.fromkeys(["torch", "onnx", "av", "scipy", "skimage"]))
def offline(event, _):
    assert not event.startswith(("socket.connect", "socket.getaddr")), event
sys.addaudithook(offline)
import relight.cli
assert relight.cli.__file__.startswith(sys.argv.pop(1))
relight.cli.main()
"""

pytest.importorskip("hatchling")


@pytest.fixture
def hook():
    spec = importlib.util.spec_from_file_location("hatch_build", ROOT / "hatch_build.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.mark.parametrize("as_wheel", [False, True])
def test_the_build_takes_models_from_a_named_folder(hook, tmp_path, monkeypatch, as_wheel):
    with zipfile.ZipFile(tmp_path / "mediapipe-0.10.21.whl", "w") as wheel:
        for model in MODELS.glob("*.tflite"):
            wheel.write(model, f"mediapipe/modules/any/{model.name}")
    monkeypatch.setenv(hook.FOLDER_VARIABLE, str(tmp_path if as_wheel else MODELS))
    hook.provide_models(tmp_path)
    assert {path.name for path in tmp_path.glob("*.tflite")} == set(hook.MODEL_SHA256)


def test_the_build_refuses_a_model_that_was_changed(hook, tmp_path, monkeypatch):
    (tmp_path / "selfie_segmentation.tflite").write_bytes(b"another model")
    (tmp_path / "package").mkdir()
    monkeypatch.setenv(hook.FOLDER_VARIABLE, str(tmp_path))
    with pytest.raises(RuntimeError, match="selfie_segmentation"):
        hook.provide_models(tmp_path / "package")
    assert not list((tmp_path / "package").iterdir())


def test_the_wheel_relights_offline_without_torch_beside_the_users_own_modules(tmp_path, headshot):
    from hatchling.builders.wheel import WheelBuilder

    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    site, work = tmp_path / "site", tmp_path / "work"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    assert (site / "relight/pipeline/models/NOTICE").is_file()
    assert (site / "relight/studio/page/studio.js").is_file()
    work.mkdir()
    for name in ("export.py", "calibration.py"):
        (work / name).write_text("raise SystemExit('the wrong module was imported')")
    Image.fromarray(headshot).save(work / "me.jpg")

    def apply(*arguments):
        command = [sys.executable, "-c", BASE_INSTALL_OFFLINE, str(site), "apply", *arguments]
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.run(command, cwd=work, env=environment, capture_output=True, text=True)

    assert apply("me.jpg", "-o", "out.jpg").stderr == ""
    assert Image.open(work / "out.jpg").size == (256, 256)
    (work / "clip.mp4").touch()
    assert "[video]" in apply("clip.mp4", "-o", "out.mp4").stderr
