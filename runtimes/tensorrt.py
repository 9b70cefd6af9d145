"""TensorRT engines, with buffers that are allocated once and one CUDA graph launch for each run."""

import weakref
from contextlib import ExitStack

import numpy as np

from runtimes.bundle import Bundle
from runtimes.cuda import CudaGraph, gpu_name
from runtimes.manifest import GraphSpec
from runtimes.runner import BackendError, Runner, RunOptions, Tensors
from runtimes.tensorrt_engines import local_engine, rebuild_command


def accelerators() -> list[str]:
    return ["gpu"]


class TensorRtRunner(Runner):
    def __init__(self, content: bytes, spec: GraphSpec) -> None:
        super().__init__(spec)
        self.backend = local_engine().library
        from polygraphy import cuda
        from polygraphy.backend.trt import engine_from_bytes

        self._engine = engine_from_bytes(content)
        self._context = self._engine.create_execution_context()
        resources = ExitStack()
        weakref.finalize(self, resources.close)
        self._stream = resources.enter_context(cuda.Stream())
        self._buffers = {}
        for tensor in (*spec.inputs, *spec.outputs):
            buffer = resources.enter_context(cuda.DeviceArray(tensor.shape, np.float32))
            self._context.set_tensor_address(tensor.name, buffer.ptr)
            self._buffers[tensor.name] = buffer
        self._graph = CudaGraph(cuda.wrapper().handle, self._stream.ptr, self._enqueue)
        resources.callback(self._graph.free)

    def _enqueue(self) -> None:
        if not self._context.execute_async_v3(self._stream.ptr):
            raise BackendError(f"{self.backend} cannot run {self.spec.file}")

    def _run(self, feed: Tensors) -> Tensors:
        for name, array in feed.items():
            self._buffers[name].copy_from(array, self._stream)
        self.device_seconds = self._graph.launch()
        return {tensor.name: self._buffers[tensor.name].numpy() for tensor in self.spec.outputs}


def open_graph(bundle: Bundle, spec: GraphSpec, options: RunOptions) -> Runner:
    built, local = bundle.manifest.engine, local_engine()
    if built is not None and built != local:
        raise BackendError(
            f"{spec.file} was built by {built}, and this machine has {local}: "
            f"run {rebuild_command(bundle.folder)}"
        )
    if gpu_name() is None:
        raise BackendError(f"a {local.library} engine runs only on an NVIDIA GPU")
    from polygraphy.exception import PolygraphyException

    try:
        return TensorRtRunner((bundle.folder / spec.file).read_bytes(), spec)
    except PolygraphyException as error:
        raise BackendError(f"{local.library} cannot load {spec.file}: {error}") from error
