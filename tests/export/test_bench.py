import json

import numpy as np
import pytest
from PIL import Image
from skimage.data import astronaut

from export.bench.results import Row, verdicts
from runtimes.bundle import Bundle


def bench_rows(commands, tmp_path, *arguments):
    options = ("--threads", "1", "--runs", "3", "--json", tmp_path / "bench.json")
    assert commands.bench(*arguments, *options) is None
    result = json.loads((tmp_path / "bench.json").read_text())
    return {row["name"]: row for row in result["rows"]}, result


def test_bundles_peers_and_pytorch_are_timed_in_one_run(dist, commands, tmp_path):
    rows, result = bench_rows(
        commands,
        tmp_path,
        *(dist / f"mobile-{name}" for name in ("onnx-fp32", "tflite-int8", "coreml-fp16")),
        *("--against", dist / "mobile-onnx-int8/relight.onnx"),
        *("--against", dist / "mobile-tflite-fp32/relight.tflite"),
        *("--accelerator", "cpu", "--accelerator", "CPU_ONLY", "--eager", "mobile"),
        *("--accelerator", "CPUExecutionProvider"),
        *("--profile", "--html", tmp_path / "bench.html"),
    )
    assert {"mobile-tflite-int8", "relight.tflite", "mobile"} <= set(rows)
    for row in rows.values():
        assert 0 < row["median_ms"] <= row["p90_ms"] <= row["p99_ms"]
        assert min(row["load_ms"], row["first_ms"], row["peak_mb"]) > 0
        assert row["speedup"] == rows["relight.onnx"]["median_ms"] / row["median_ms"]
    assert rows["mobile-onnx-fp32"]["peak_mb"] < rows["mobile"]["peak_mb"]
    assert "Conv" in rows["mobile-onnx-fp32"]["parts_ms"]
    assert "QLinearConv" in rows["relight.onnx"]["parts_ms"]
    assert "mobile-coreml-fp16" in rows or "only on macOS" in result["skipped"][0]
    plotted = (tmp_path / "bench.html").read_text().count("<circle")
    assert plotted == sum(row["passed"] is True for row in rows.values()) >= 2


def test_an_onnx_bundle_is_also_timed_on_openvino_and_a_shipped_model_is_not(
    dist, commands, tmp_path
):
    _, result = bench_rows(commands, tmp_path, dist / "mobile-onnx-fp32", "estimator", "--profile")
    assert [(row["backend"], row["passed"], bool(row["parts_ms"])) for row in result["rows"]] == [
        ("ONNX Runtime CPU", True, True),
        ("OpenVINO CPU f32", True, False),
        ("ONNX Runtime CPU", None, False),
    ]
    assert not result["skipped"]


def test_a_split_model_and_the_pipeline_around_it_are_timed(commands, tmp_path):
    photo, clip = tmp_path / "a.png", tmp_path / "a.gif"
    for file in (photo, clip):
        Image.fromarray(astronaut()).resize((400, 400)).crop((0, 0, 400, 225)).save(file)
    rows, _ = bench_rows(
        commands, tmp_path, "mobile", "--photo", photo, "--video", clip, "--process", photo
    )
    assert [name.removeprefix("mobile") for name in rows] == [
        *("", ", each further light", ", 0.1 MP photo", ": Pillow, 0.1 MP"),
        *(", 720p frame by relight", ", relight apply", ": bare imports"),
    ]
    assert {"find", "mask", "encode", "shade"} <= set(rows["mobile, 0.1 MP photo"]["parts_ms"])


@pytest.mark.parametrize("option", ["--photo", "--video", "--process"])
def test_a_picture_without_a_face_is_not_timed(commands, tmp_path, option):
    wall = tmp_path / ("wall.gif" if option == "--video" else "wall.png")
    Image.new("RGB", (320, 180), "teal").save(wall)
    assert "no face" in commands.bench("mobile", option, wall, "--threads", "1")


def test_a_playlist_is_not_followed_to_other_files(commands, tmp_path):
    Image.fromarray(astronaut()).save(tmp_path / "private.gif")
    (tmp_path / "clip.mp4").write_text("ffconcat version 1.0\nfile private.gif\n")
    assert "not a video" in commands.bench("mobile", "--video", tmp_path / "clip.mp4")


def test_a_bundle_that_replays_wrongly_here_is_never_named(copy_of, commands, tmp_path):
    bundle = Bundle.load(copy_of("mobile-onnx-fp32"))
    gain = bundle.folder / "reference/chart/gain.bin"
    (np.fromfile(gain, "<f4") / 2).tofile(gain)
    Bundle.seal(bundle.folder, bundle.manifest)
    _, result = bench_rows(commands, tmp_path, bundle.folder)
    assert result["fastest"] == ["mobile at 256, 1 thread: no bundle passes parity here."]


def test_the_fastest_that_passes_is_named():
    rows = [
        Row(name, "CPU", 2, milliseconds, model="m", passed=passed)
        for name, milliseconds, passed in (
            ("wrong", 1, False),
            ("slow", 3, True),
            ("best", 2, True),
        )
    ]
    assert list(verdicts(rows)) == ["m, 2 threads: the fastest that passes parity is best on CPU."]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--against", __file__], "--against takes a .onnx or .tflite file"),
        (["--accelerator", "abacus"], "an accelerator named abacus"),
        (["--device", "android"], "needs --benchmark-binary"),
        (["nowhere"], "nowhere is not a bundle"),
    ],
)
def test_a_mistake_is_named(commands, options, message):
    assert message in commands.bench("mobile", *options)


def test_a_damaged_peer_is_named(commands, tmp_path):
    (tmp_path / "peer.onnx").write_text("not a model")
    assert "peer.onnx does not load" in commands.bench(
        "mobile", "--against", tmp_path / "peer.onnx"
    )


def test_rows_from_a_phone_join_the_report(commands, tmp_path):
    row = {
        "name": "b",
        "backend": "GPU",
        "threads": 1,
        "median_ms": 2,
        "model": "m",
        "passed": True,
    }
    phone = tmp_path / "phone.json"
    phone.write_text(json.dumps({"format_version": 1, "hardware": "Pixel", "rows": [row]}))
    rows, result = bench_rows(commands, tmp_path, "mobile", "--include", phone)
    assert rows["b"]["backend"] == "GPU on Pixel"
    assert result["fastest"][0].startswith("m on Pixel, 1 thread")
    assert "is not the JSON of a benchmark" in commands.bench("mobile", "--include", __file__)
