"""ONNX, for ONNX Runtime and any of its execution providers."""

from collections.abc import Iterator
from pathlib import Path

import onnx

from calibration.quantise import Scheme
from export.lint import onnx as rules
from export.onnx_graph import to_fp16, to_onnx, to_unsigned
from export.programs import Program
from export.simulators.onnx import OnnxSimulator
from export.targets import Check, Spy
from runtimes.bundle import Bundle
from runtimes.manifest import GraphSpec, Precision
from runtimes.runner import Runner

SCHEME = Scheme.INTEGER
PACKAGES = ("onnx", "onnxscript", "onnxruntime")


def engine() -> None:
    return None


def write(program: Program, precision: Precision, folder: Path) -> GraphSpec:
    model, spec = to_onnx(program), program.spec(".onnx")
    if precision != "fp32":
        model = to_fp16(model) if precision == "fp16" else to_unsigned(model)
    onnx.save(model, folder / spec.file)
    return spec


def lint(path: Path) -> list[str]:
    return rules.lint_onnx(onnx.load(path))


def int8_convolutions(path: Path) -> int:
    return rules.int8_convolutions(onnx.load(path.with_suffix(".onnx")))


def checks(bundle: Bundle) -> Iterator[Check]:
    yield bundle.open()
    if bundle.manifest.precision == "fp16":
        yield spied(bundle, None)


def spied(bundle: Bundle, spy: Spy | None) -> dict[str, Runner]:
    return {
        name: OnnxSimulator((bundle.folder / spec.file).with_suffix(".onnx"), spec, spy)
        for name, spec in bundle.manifest.graphs.items()
    }
