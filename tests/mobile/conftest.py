import json
import os
import shutil
import subprocess
from dataclasses import fields

import pytest


@pytest.fixture(scope="package")
def golden(tmp_path_factory):
    from export.golden import write_vectors

    folder = tmp_path_factory.mktemp("golden")
    write_vectors(folder)
    yield folder
    shutil.rmtree(folder)  # It holds over 100 MB.


@pytest.fixture(scope="package")
def run(golden):
    """Runs a tool that may read the golden vectors, and returns what it printed."""

    def run(*command):
        environment = {**os.environ, "RELIGHT_GOLDEN": str(golden)}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture
def check_reports():
    """For a self-test on three backends: one that slows down, one of NaN and one that crashes."""
    from export.parity.judge import CheckResult, Judgement
    from export.reports.bench import read_rows
    from export.reports.files import FORMAT_VERSION

    def names(record):
        return {field.name for field in fields(record)}

    def check(folder):
        bench, parity = (
            json.loads((folder / f"{n}.json").read_text()) for n in ("bench", "parity")
        )
        assert bench["format_version"] == parity["format_version"] == FORMAT_VERSION
        assert bench["skipped"] == ["crashing: no driver"]
        slowing, broken = read_rows(folder / "bench.json")  # As relight-bench --include does.
        assert (slowing.passed, broken.passed) == (True, False)
        assert (slowing.first_ms, slowing.median_ms, slowing.p99_ms) == (50, 50, 100)
        assert slowing.parts_ms == {"early": 50, "sustained": 100}
        assert (slowing.model, slowing.psnr) == (f"mobile at 256 on {bench['hardware']}", 60)

        (judgement,) = parity["bundles"]
        assert judgement.pop("passed") is False
        assert set(judgement) <= names(Judgement)
        assert all(set(it) <= names(CheckResult) for it in judgement["checks"])
        good, bad = judgement["checks"]
        assert (good["evidence"], good["misses"]) == ("run", [])
        assert good["replay"] == {"gain": 200, "offset": 200}
        assert "gain replays at 0.0 dB, under 45.0" in bad["misses"]

    return check
