import json
import re
import sys
from pathlib import Path

import pytest
from PIL import Image
from skimage.data import astronaut

from calibration.cli import calibrate
from export.commands.export import _combinations
from relight.networks.checkpoint import load_checkpoint, save_checkpoint
from relight.skin import SKIN_TONES
from relight.weights import SHIPPED, checkpoint_path
from runtimes.bundle import Bundle, sha256

SMALL = ("--target", "onnx", "--size", "64", "--faces", "1")


def test_the_default_is_fp16_but_fp32_for_onnx():
    assert dict(_combinations("all", None)) == {
        "onnx": "fp32",
        "tflite": "fp16",
        "coreml": "fp16",
        "tensorrt": "fp16",
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--size", "100"], "--size must be a multiple of 32 from 64"),
        (["--size", "0"], "--size must be a multiple of 32 from 64"),
        (["--model", "tiny"], "tiny is not `full`, `mobile`, `estimator` or a checkpoint"),
        (["--model", __file__], "is not a whole safetensors file"),
        (["--calibration", __file__], "--calibration is for int8"),
        (["--calibration", __file__, "--precision", "int8"], "is not a whole set"),
        (["--images", "nowhere"], "nowhere does not exist"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(commands, tmp_path, options, message):
    error = commands.export("--target", "onnx", *options, "--out", tmp_path)
    assert message in error
    assert "\n" not in error
    assert not list(tmp_path.iterdir())


def test_a_missing_converter_gives_its_install_command(commands, tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "export.targets.coreml", raising=False)
    monkeypatch.setitem(sys.modules, "coremltools", None)
    assert 'pip install ".[coreml]"' in commands.export("--target", "coreml", "--out", tmp_path)


def test_tensorrt_prints_which_engine_it_left_and_how_to_rebuild(commands, tmp_path, capsys):
    options = ("--target", "tensorrt", "--model", "mobile", "--size", "64", "--faces", "1")
    assert commands.export(*options, "--out", tmp_path) is None
    printed, folder = capsys.readouterr().out, tmp_path / "mobile-tensorrt-fp16-64"
    assert str(Bundle.load(folder).manifest.engine) in printed
    assert f"python3 -m runtimes rebuild {folder}" in printed


def test_a_bundle_of_own_weights_is_judged_only_against_them(commands, tmp_path):
    network, own = load_checkpoint("mobile").requires_grad_(False), tmp_path / "own.safetensors"
    network.head.bias += 0.1
    save_checkpoint(network, own)
    assert commands.export(*SMALL, "--model", own, "--split", "--out", tmp_path) is None
    folder = tmp_path / "own-onnx-fp32-64-split"
    assert "exported from other weights" in commands.parity(folder)
    assert commands.parity(folder, "--model", own, "--accelerator", "CPUExecutionProvider") is None


def test_photos_that_calibrated_a_bundle_never_judge_it(commands, tmp_path):
    photos = tmp_path / "photos"
    photos.mkdir()
    Image.fromarray(astronaut()).save(photos / "seen.png")
    calibrate([photos], tmp_path / "set.zip")
    options = ("--model", "mobile", "--precision", "int8", "--calibration", tmp_path / "set.zip")
    error = commands.export(*SMALL, *options, "--images", photos, "--out", tmp_path / "out")
    assert "no face that is not also in the calibration set" in error


def test_int8_from_renders_holds_on_a_real_photo(dist, commands, tmp_path):
    Image.fromarray(astronaut()).save(tmp_path / "astronaut.png")
    reports = ("--json", tmp_path / "r.json", "--html", tmp_path / "r.html")
    assert commands.parity(dist / "mobile-onnx-int8", "--images", tmp_path, *reports) is None
    (result,) = json.loads((tmp_path / "r.json").read_text())["bundles"]
    assert result["checks"][0]["portraits"]["images"] == 4


def test_the_json_has_every_measure_by_skin_tone(report):
    check = report["mobile-onnx-int8"]["checks"][0]
    assert set(check["by_skin_tone"]) == set(SKIN_TONES)
    for summary in check["by_skin_tone"].values():
        assert summary["worst_psnr"] <= summary["mean_psnr"] < 70
        assert 0.9 < summary["worst_ssim"] <= summary["mean_ssim"] < 1
        assert 0 < summary["mean_ciede2000"] <= summary["worst_ciede2000"] < 5
        assert summary["non_finite"] == 0


def test_the_page_is_self_contained(dist, report):
    page = (dist / "report.html").read_text()
    links = re.findall(r'(?:src|href)="([^"]*)', page)
    assert all(link.startswith(("data:image/jpeg", "#")) for link in links)
    assert page.count('alt="Difference"') == sum(len(it["checks"]) for it in report.values())


def test_names_stay_text_in_the_table_and_the_page(copy_of, commands, tmp_path, capsys):
    folder = copy_of("mobile-onnx-fp32", "<img>[bold]")
    assert commands.parity(folder, "--faces", "1", "--html", tmp_path / "r.html") is None
    assert capsys.readouterr().out.count("<img>[bold]") == 2
    assert "&lt;img&gt;" in (tmp_path / "r.html").read_text()
    assert "<img>" not in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize("model", SHIPPED)
def test_the_documented_parity_is_that_of_the_shipped_weights(model):
    page = (Path(__file__).parents[2] / "docs" / "parity.md").read_text()
    assert sha256(checkpoint_path(model))[:12] in page, "new weights: measure docs/parity.md again"
