"""Build engines through Polygraphy, with TensorRT 10 or 11, or with TensorRT-RTX."""

import shlex
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from runtimes.cuda import gpu_name
from runtimes.extras import needs_extra
from runtimes.manifest import Engine
from runtimes.runner import BackendError

with needs_extra("tensorrt"):
    import polygraphy.config
    from polygraphy.exception import PolygraphyException
    from polygraphy.logger import G_LOGGER


@cache
def local_engine() -> Engine:
    """What this machine builds and loads: TensorRT needs a GPU, and TensorRT-RTX does not."""
    gpu = gpu_name()
    use_rtx = not (gpu and find_spec("tensorrt"))
    polygraphy.config.USE_TENSORRT_RTX = use_rtx  # Read once, as its backend is imported.
    G_LOGGER.module_severity = G_LOGGER.ERROR
    with needs_extra("tensorrt"):
        version = import_module("tensorrt_rtx" if use_rtx else "tensorrt").__version__
    if gpu and not use_rtx:
        return Engine(library="TensorRT", version=version, runs_on=gpu)
    return Engine(library="TensorRT-RTX", version=version, runs_on="RTX GPUs from Ampere on")


def rebuild_command(folder: Path) -> str:
    return f"python3 -m runtimes rebuild {shlex.quote(str(folder))}"


def onnx_of(engine: Path) -> Path:
    return engine.with_suffix(".onnx")


def build_engine(path: Path) -> None:
    """Build `path` from the ONNX beside it. Strong typing takes the precision from the graph."""
    library = local_engine().library
    from polygraphy.backend.trt import engine_bytes_from_network, network_from_onnx_path

    try:
        network = network_from_onnx_path(str(onnx_of(path)), strongly_typed=True)
        # Polygraphy's default config turns TF32 off, so fp32 means fp32.
        path.write_bytes(bytes(engine_bytes_from_network(network)))
    except PolygraphyException as error:
        raise BackendError(f"{library} cannot build {path.name}: {error}") from error
