"""TensorRT: a typed ONNX graph, and the engine that this machine builds from it."""

from collections.abc import Iterator
from pathlib import Path

import onnx

from calibration.quantise import Scheme
from export.lint.onnx import lint_for_tensorrt
from export.onnx_graph import to_fp16, to_onnx
from export.programs import Program
from export.targets import Check
from export.targets import onnx as onnx_target
from runtimes.bundle import Bundle
from runtimes.manifest import GraphSpec, Precision
from runtimes.runner import BackendError
from runtimes.tensorrt_engines import build_engine, local_engine, onnx_of

SCHEME = Scheme.SYMMETRIC
PACKAGES = (*onnx_target.PACKAGES, "polygraphy")

engine = local_engine
int8_convolutions = onnx_target.int8_convolutions
spied = onnx_target.spied


def write(program: Program, precision: Precision, folder: Path) -> GraphSpec:
    model, spec = to_onnx(program), program.spec(".engine")
    # A strongly typed engine would run an int8 graph's other ops in fp32, unless they say fp16.
    onnx.save(model if precision == "fp32" else to_fp16(model), onnx_of(folder / spec.file))
    build_engine(folder / spec.file)
    return spec


def lint(path: Path) -> list[str]:
    return lint_for_tensorrt(onnx.load(onnx_of(path)))


def checks(bundle: Bundle) -> Iterator[Check]:
    yield spied(bundle, None)
    try:
        yield bundle.open()
    except BackendError as error:
        yield str(error)
