"""Engines are really built here. Running one goes through a CUDA runtime made of host memory."""

import ctypes
import gc
from types import SimpleNamespace

import numpy as np
import pytest

from runtimes import tensorrt
from runtimes.__main__ import rebuild
from runtimes.bundle import Bundle, BundleError
from runtimes.manifest import Engine
from runtimes.replay import ReplayError
from runtimes.runner import BackendError
from runtimes.tensorrt_engines import local_engine

JETSON = Engine(library="TensorRT", version="10.3.0", runs_on="Orin")


class HostCuda:
    """Stands for libcudart, and for an engine that multiplies by `factor`."""

    def __init__(self):
        self.calls, self.memory, self.addresses = [], [], {}
        self.factor, self.failing = -1, None

    def __getattr__(self, name):
        if not name.startswith("cuda"):
            raise AttributeError(name)
        return lambda *arguments: self.calls.append(name) or int(name == self.failing)

    def cudaMalloc(self, pointer, size):
        self.memory.append(ctypes.create_string_buffer(size.value))
        pointer._obj.value = ctypes.addressof(self.memory[-1])
        return 0

    def cudaMemcpy(self, destination, source, size, *_):
        ctypes.memmove(destination, source, size.value)
        return 0

    cudaMemcpyAsync = cudaMemcpy

    def cudaGraphLaunch(self, *_):
        x, y = (
            np.ctypeslib.as_array((ctypes.c_float * 24).from_address(self.addresses[name]))
            for name in "xy"
        )
        y[:] = self.factor * x
        return 0

    def cudaEventElapsedTime(self, milliseconds, *_):
        milliseconds._obj.value = 1.5
        return 0

    def create_execution_context(self):
        return SimpleNamespace(
            set_tensor_address=self.addresses.__setitem__,
            execute_async_v3=lambda stream: self.calls.append("enqueue") or True,
        )


@pytest.fixture
def cuda(monkeypatch):
    local_engine()
    from polygraphy.backend import trt
    from polygraphy.cuda import cuda as polygraphy_cuda

    fake, wrapper = HostCuda(), object.__new__(polygraphy_cuda.Cuda)
    wrapper.handle = fake
    monkeypatch.setattr(polygraphy_cuda, "G_CUDA", wrapper)
    monkeypatch.setattr(trt, "engine_from_bytes", lambda content: fake)
    monkeypatch.setattr(tensorrt, "gpu_name", lambda: "host memory")
    yield fake
    gc.collect()  # Runners free their buffers, which must happen on this runtime.


@pytest.fixture
def foreign(make_bundle):
    return make_bundle("negate.engine", target="tensorrt", engine=JETSON)


def test_an_engine_from_elsewhere_names_both_versions_and_the_rebuild(foreign):
    with pytest.raises(BackendError) as caught:
        foreign.open()
    message = str(caught.value)
    assert "TensorRT 10.3.0 for Orin" in message
    assert local_engine().version in message
    assert f"python3 -m runtimes rebuild '{foreign.folder}'" in message


def test_rebuild_replaces_the_engine_and_records_its_replay(foreign, cuda):
    rebuild(foreign.folder)
    manifest = Bundle.load(foreign.folder).manifest
    assert manifest.engine == local_engine()
    assert (foreign.folder / "negate.engine").stat().st_size > 1000
    assert [(it.evidence, it.passed) for it in manifest.parity] == [("run", True)]


def test_rebuild_keeps_the_old_bundle_when_the_new_engine_is_wrong(foreign, cuda):
    cuda.factor = 1
    with pytest.raises(ReplayError, match="y replays at"):
        rebuild(foreign.folder)
    assert Bundle.load(foreign.folder) == foreign


def test_rebuild_refuses_other_targets(bundle):
    with pytest.raises(BundleError, match="no engine to rebuild"):
        rebuild(bundle.folder)


def test_runs_reuse_one_graph_and_one_set_of_buffers(foreign, cuda, values):
    runner = tensorrt.TensorRtRunner(b"", foreign.manifest.graphs["negate"])
    for scale in (1, 2, 3):
        np.testing.assert_array_equal(runner.run({"x": values * scale})["y"], -values * scale)
    capture = [call for call in cuda.calls if call == "enqueue" or "Capture" in call]
    assert capture == ["enqueue", "cudaStreamBeginCapture", "enqueue", "cudaStreamEndCapture"]
    assert len(cuda.memory) == 2
    assert runner.device_seconds == 0.0015


def test_a_cuda_error_names_its_call(foreign, cuda):
    cuda.failing = "cudaStreamEndCapture"
    with pytest.raises(BackendError, match="cudaStreamEndCapture failed"):
        tensorrt.TensorRtRunner(b"", foreign.manifest.graphs["negate"])
