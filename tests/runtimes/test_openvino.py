import subprocess
import sys

import numpy as np
import pytest

from relight.shipped import open_network
from runtimes.runner import BackendError, RunOptions

OPENVINO = RunOptions(threads=1, accelerator="openvino")


def test_an_fp32_bundle_stays_in_fp32_and_its_results_are_the_callers(bundle, values):
    runner = bundle.open(OPENVINO)["negate"]
    first, second = runner.run({"x": values}), runner.run({"x": 2 * values})
    assert runner.backend == "OpenVINO CPU f32"
    np.testing.assert_array_equal([first["y"], second["y"]], [-values, -2 * values])


def test_a_shipped_model_asks_for_a_bundle():
    with pytest.raises(BackendError, match="relight-export"):
        open_network("mobile", OPENVINO)


def test_running_loads_no_telemetry(bundle):
    command = [sys.executable, "-X", "importtime", "-m", "runtimes", "replay", bundle.folder]
    done = subprocess.run([*command, "--accelerator", "openvino"], capture_output=True, text=True)
    assert "OpenVINO CPU f32 (run) passed" in done.stdout
    assert "telemetry" not in done.stderr
