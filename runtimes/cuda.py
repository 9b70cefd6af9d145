"""The few CUDA calls that Polygraphy does not wrap: the device's name, graphs and events."""

import ctypes
from collections.abc import Callable
from ctypes import byref, c_float, c_int, c_ulonglong, c_void_p
from functools import cache

from runtimes.runner import BackendError

_CAPTURE_THREAD_LOCAL = 1


@cache
def gpu_name() -> str | None:
    """The first NVIDIA GPU, if there is one."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if hasattr(ctypes, "WinDLL") else "libcuda.so.1")
    except OSError:
        return None
    device, name = c_int(), ctypes.create_string_buffer(256)
    if driver.cuInit(0) or driver.cuDeviceGet(byref(device), 0):
        return None
    driver.cuDeviceGetName(name, len(name), device)
    return name.value.decode()


class CudaGraph:
    """Work that is recorded once on a stream, then launched in one call and timed by events."""

    def __init__(self, runtime: ctypes.CDLL, stream: int, enqueue: Callable[[], None]) -> None:
        self._runtime, self._stream = runtime, c_void_p(stream)
        graph, self._executable, self._start, self._end = (c_void_p() for _ in range(4))
        enqueue()  # TensorRT finishes setting up on its first run, which a capture forbids.
        self._call("cudaStreamSynchronize", self._stream)
        self._call("cudaStreamBeginCapture", self._stream, _CAPTURE_THREAD_LOCAL)
        enqueue()
        self._call("cudaStreamEndCapture", self._stream, byref(graph))
        self._call("cudaGraphInstantiateWithFlags", byref(self._executable), graph, c_ulonglong(0))
        self._call("cudaGraphDestroy", graph)
        self._call("cudaEventCreate", byref(self._start))
        self._call("cudaEventCreate", byref(self._end))

    def launch(self) -> float:
        """Run it to its end, and return the GPU's own time in seconds."""
        self._call("cudaEventRecord", self._start, self._stream)
        self._call("cudaGraphLaunch", self._executable, self._stream)
        self._call("cudaEventRecord", self._end, self._stream)
        self._call("cudaEventSynchronize", self._end)
        milliseconds = c_float()
        self._call("cudaEventElapsedTime", byref(milliseconds), self._start, self._end)
        return milliseconds.value / 1000

    def free(self) -> None:
        self._call("cudaGraphExecDestroy", self._executable)
        self._call("cudaEventDestroy", self._start)
        self._call("cudaEventDestroy", self._end)

    def _call(self, function: str, *arguments: object) -> None:
        if status := getattr(self._runtime, function)(*arguments):
            raise BackendError(f"{function} failed with CUDA error {status}")
