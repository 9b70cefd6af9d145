import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from runtimes.bundle import Bundle
from runtimes.compare import EXACT_PSNR, psnr
from runtimes.manifest import TensorSpec
from runtimes.runner import BackendError, RunOptions, TensorError, from_file_layout, to_file_layout
from runtimes.timing import Latency, interleave


def replay_command(folder, *python_options):
    command = [sys.executable, *python_options, "-m", "runtimes", "replay", folder]
    return subprocess.run(command, capture_output=True, text=True)


def test_threads_share_a_runner(bundle, values):
    runner = bundle.open()["negate"]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda n: runner.run({"x": values * n})["y"], range(40)))
    np.testing.assert_array_equal(results, [-values * n for n in range(40)])


def test_wrong_names_shapes_and_types_are_named(bundle, values):
    runner = bundle.open()["negate"]
    with pytest.raises(TensorError, match=r"takes \['x'\], not \['z'\]"):
        runner.run({"z": values})
    with pytest.raises(TensorError, match=r"not float32 \(3, 2, 4\)"):
        runner.run({"x": values[0]})
    with pytest.raises(TensorError, match="not float64"):
        runner.run({"x": values.astype(float)})


def test_an_absent_provider_lists_those_present(bundle):
    with pytest.raises(BackendError, match=r"no Abacus here.*CPUExecutionProvider"):
        bundle.open(RunOptions(accelerator="Abacus"))


def test_channels_last_files_round_trip(values):
    spec = TensorSpec(name="x", shape=values.shape, layout="NHWC")
    stored = to_file_layout(values, spec)
    np.testing.assert_array_equal(stored[0, 1, 2], values[0, :, 1, 2])
    np.testing.assert_array_equal(from_file_layout(stored.ravel(), spec), values)


def test_psnr(values):
    assert psnr(values + 0.01, values) == pytest.approx(40, abs=0.01)
    assert psnr(values + 0.1, values, peak=10) == pytest.approx(40, abs=0.01)
    assert psnr(values, values) == EXACT_PSNR
    assert psnr(values * np.nan, values) == psnr(values + np.inf, values) == 0


def test_replay_passes_without_torch(bundle):
    done = replay_command(bundle.folder, "-X", "importtime")
    assert done.returncode == 0
    assert "ONNX Runtime CPU (run) passed" in done.stdout
    assert " torch\n" not in done.stderr


def test_replay_fails_on_other_outputs(bundle, values):
    (0.01 - values).tofile(bundle.folder / "reference/noise/y.bin")
    Bundle.seal(bundle.folder, bundle.manifest)
    done = replay_command(bundle.folder)
    assert done.returncode == 1
    assert done.stderr == "error: on ONNX Runtime CPU, y replays at 40.0 dB, under 80.0\n"


def test_candidates_take_turns_and_may_bring_their_own_clock():
    calls = []
    first, second = interleave([lambda: calls.append("a") or 0.002, lambda: calls.append("b")], 7)
    assert "".join(calls) == "aaaaaabbbbbbaaabbb"
    assert first == Latency(7, 2, 2, 2)
    assert second.runs == 7


def test_the_tail_keeps_its_outliers():
    latency = Latency.of([0.001] * 9 + [1.0])
    assert latency.median_ms == 1
    assert latency.p99_ms > 900
