"""Core ML: an ML Program for iOS 17 and macOS 14, with an image input."""

import sys
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import coremltools as ct
import numpy as np
import torch

from calibration.quantise import Scheme
from export.lint import coreml as rules
from export.programs import Program
from export.simulators.coreml import CoreMlSimulator, read_package
from export.targets import Check, Spy
from relight.contract import ENVIRONMENT_FLOOR
from runtimes.bundle import Bundle
from runtimes.manifest import GraphSpec, Precision, TensorSpec
from runtimes.runner import Runner

SCHEME = Scheme.INTEGER
PACKAGES = ("coremltools",)

_PASSED_ON = "Goes from the encode model to the shade model."
_DESCRIPTIONS = {
    "image": "The square crop around a face, black outside the subject.",
    "light": "x (right), y (toward the camera), z (up), and intensity.",
    "gain": "Multiplies the gamma-encoded image, once upsampled.",
    "offset": "Is added after the gain.",
    "relit": "The crop under the new light alone. 1 is white, and it is not clipped.",
    "environment": f"The light: a latitude-longitude map of log(radiance + {ENVIRONMENT_FLOOR}).",
}


def engine() -> None:
    return None


def _input_type(tensor: TensorSpec) -> ct.ImageType | ct.TensorType:
    if tensor.layout == "RGB8":
        return ct.ImageType(tensor.name, tensor.shape, 1 / 255, color_layout=ct.colorlayout.RGB)
    return ct.TensorType(tensor.name, tensor.shape, dtype=np.float32)


def write(program: Program, precision: Precision, folder: Path) -> GraphSpec:
    spec = program.spec(".mlpackage", image_layout="RGB8")
    exported = torch.export.export(program.module, tuple(program.inputs.values()))
    model = ct.convert(
        exported.run_decompositions({}),
        inputs=[_input_type(tensor) for tensor in spec.inputs],
        outputs=[ct.TensorType(tensor.name, dtype=np.float32) for tensor in spec.outputs],
        minimum_deployment_target=ct.target.iOS17,
        compute_precision=ct.precision.FLOAT32 if precision == "fp32" else ct.precision.FLOAT16,
        skip_model_load=True,
    )
    model.author = "relight"
    model.version = version("relight")
    model.short_description = f"Portrait relighting: the {program.name} graph, in {precision}."
    for name in program.inputs:
        model.input_description[name] = _DESCRIPTIONS.get(name, _PASSED_ON)
    for name in program.outputs:
        model.output_description[name] = _DESCRIPTIONS.get(name, _PASSED_ON)
    model.save(str(folder / spec.file))
    return spec


def lint(path: Path) -> list[str]:
    return rules.lint_coreml(*read_package(path))


def int8_convolutions(path: Path) -> int:
    return rules.int8_convolutions(read_package(path)[1])


def checks(bundle: Bundle) -> Iterator[Check]:
    yield spied(bundle, None)
    yield bundle.open() if sys.platform == "darwin" else "Core ML runs only on macOS"


def spied(bundle: Bundle, spy: Spy | None) -> dict[str, Runner]:
    return {
        name: CoreMlSimulator(bundle.folder / spec.file, spec, spy)
        for name, spec in bundle.manifest.graphs.items()
    }
