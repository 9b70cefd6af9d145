import json
import sys
from pathlib import Path

import pytest


@pytest.fixture
def phone(tmp_path, monkeypatch):
    """The scripted phone's files. Its `adb` is the only program on PATH."""
    folder, adb = tmp_path / "phone", tmp_path / "adb"
    folder.mkdir()
    (folder / "devices").write_text("ONE\tdevice\n")
    adb.write_text(f"#!{sys.executable}\n{Path(__file__).with_name('scripted_adb.py').read_text()}")
    adb.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PHONE", str(folder))
    return folder


@pytest.fixture
def bench(dist, commands, phone):
    options = ("--device", "android", "--benchmark-binary", __file__)
    return lambda *more, name="tflite-fp16": commands.bench(
        dist / f"mobile-{name}", *options, *more
    )


def test_each_accelerator_is_timed_and_its_outputs_are_checked(bench, phone, tmp_path):
    assert bench("--json", tmp_path / "out.json") is None
    result = json.loads((tmp_path / "out.json").read_text())
    cpu, gpu = result["rows"]
    assert result["hardware"] == "Pixel 9 (Tensor G4), Android 15"
    figures = ("median_ms", "p95_ms", "load_ms", "first_ms", "peak_mb")
    assert [cpu[name] for name in figures] == [8, 11, 40, 20, 64]
    assert cpu["notes"] == [
        "relight delegates 90 of 99 ops on Some",
        "thermal throttling: light before, light after",
    ]
    # The scripted GPU is faster, and wrong.
    assert (cpu["passed"], gpu["passed"]) == (True, False)
    assert result["fastest"][0].endswith("on Android CPU.")
    assert result["skipped"][0].endswith("NPU: ERROR: Failed to apply NNAPI delegate.")
    assert [path.name for path in phone.iterdir()] == ["devices"]


def test_a_serial_chooses_among_devices_and_flags_reach_the_binary(bench, phone):
    (phone / "devices").write_text("TWO\tdevice\nONE\tdevice\n")
    flag = "--flag=--nnapi_accelerator_name=edge tpu; false"
    assert bench("--serial", "ONE", "--accelerator", "npu", flag) is None


@pytest.mark.parametrize(
    ("devices", "message"),
    [
        ("", "no Android device is attached"),
        ("ONE\tdevice\nTWO\tdevice\n", "choose a device with --serial: ONE, TWO"),
        ("ONE\tunauthorized\n", "accept the USB debugging prompt"),
        ("ONE\toffline\n", "adb says offline"),
    ],
)
def test_a_device_that_is_not_ready_is_named(bench, phone, devices, message):
    (phone / "devices").write_text(devices)
    assert message in bench()


def test_unplugging_stops_the_run_and_writes_no_result(bench, tmp_path, monkeypatch):
    monkeypatch.setenv("FAULT", "unplugged")
    assert bench("--json", tmp_path / "out.json") == "error: ONE was unplugged during the run"
    assert not (tmp_path / "out.json").exists()


def test_other_mistakes_are_named(bench, tmp_path):
    assert "Android needs tflite" in bench(name="onnx-fp32")
    assert "Android has no abacus" in bench("--accelerator", "abacus")
    (tmp_path / "adb").unlink()
    assert "adb is not on PATH" in bench()
