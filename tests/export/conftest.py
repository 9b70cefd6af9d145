import json
import os
import shutil
import sys
from functools import partial
from types import SimpleNamespace

import pytest

from calibration.sets import DEFAULT_CALIBRATION, read_set
from export import cli
from export.build import Builder
from export.parity.images import parity_faces
from export.parity.reference import Reference


def run_main(main, *arguments):
    """Run a command in this process. Return its error line, or None if it succeeds."""
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stopped:
        patch.setattr(sys, "argv", ["relight", *map(os.fspath, arguments)])
        main()
    return stopped.value.code or None


@pytest.fixture(scope="session")
def commands():
    return SimpleNamespace(
        export=partial(run_main, cli.export_main),
        parity=partial(run_main, cli.parity_main),
        bench=partial(run_main, cli.bench_main),
    )


@pytest.fixture(scope="session")
def dist(tmp_path_factory, commands):
    """The twelve bundles of `mobile`, as shipped, with their reports."""
    out = tmp_path_factory.mktemp("dist")
    options = ("--target", "all", "--precision", "all", "--model", "mobile", "--faces", "3")
    assert commands.export(*options, "--out", out) is None
    return out


@pytest.fixture(scope="session")
def report(dist):
    return {it["bundle"]: it for it in json.loads((dist / "report.json").read_text())["bundles"]}


@pytest.fixture
def copy_of(dist, tmp_path):
    return lambda name, new_name=None: shutil.copytree(dist / name, tmp_path / (new_name or name))


@pytest.fixture(scope="session")
def make_builder():
    def make(model, size=None, calibration=DEFAULT_CALIBRATION, **options):
        reference = Reference(model, size, parity_faces(None, 1, ()))
        return Builder(reference, read_set(calibration), **options)

    return make
