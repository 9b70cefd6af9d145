"""TFLite, through litert-torch. Tensors are channels last, as phones want them."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import litert_torch
import torch
from ai_edge_litert.tools.flatbuffer_utils import read_model
from litert_torch.quantize.pt2e_quantizer import PT2EQuantizer, get_symmetric_quantization_config
from litert_torch.quantize.quant_config import QuantConfig
from torch import Tensor, nn

from calibration.quantise import Int8Convolution, Scheme
from export.channels_last import channels_last, to_last
from export.lint import tflite as rules
from export.programs import Program
from export.simulators.tflite import SpiedTflite
from export.targets import Check, Spy
from export.tflite_edits import dequantise_outputs, store_weights_in_fp16
from runtimes.bundle import Bundle
from runtimes.litert import compile_model
from runtimes.manifest import GraphSpec, Precision
from runtimes.quiet import silenced
from runtimes.runner import BackendError, Runner, RunOptions

SCHEME = Scheme.INTEGER
PACKAGES = ("litert-torch", "ai-edge-litert", "ai-edge-quantizer")

litert_torch.config.show_progress = False


def engine() -> None:
    return None


class _Named(nn.Module):
    """Keyword arguments and a dict of results give the file's signature its names."""

    def __init__(self, program: Program) -> None:
        super().__init__()
        self.program, self.network = program, channels_last(program)

    def forward(self, **named: Tensor) -> dict[str, Tensor]:
        outputs = self.network(*(named[name] for name in self.program.inputs))
        return dict(zip(self.program.outputs, outputs, strict=True))


def _adapt_int8(network: nn.Module) -> None:
    for layer in network.modules():
        if isinstance(layer, Int8Convolution):
            layer.unfold()
        # The GPU miscomputes a strided 1x1 convolution in int8. Padded to 2x2, it is right.
        if isinstance(layer, Int8Convolution | nn.Conv2d) and layer.stride == (2, 2):
            short = int(layer.weight.shape[2] == 1)
            layer.weight.data = nn.functional.pad(layer.weight, (0, short, 0, short))


def write(program: Program, precision: Precision, folder: Path) -> GraphSpec:
    spec = program.spec(".tflite", "NHWC")
    path = folder / spec.file
    if precision == "int8":
        _adapt_int8(program.module)
    # The graph already holds the plan. This only tells the converter to fuse it into int8 ops.
    static = PT2EQuantizer().set_global(get_symmetric_quantization_config(is_per_channel=True))
    litert_torch.convert(
        _Named(program).eval(),
        sample_kwargs={name: to_last(x).contiguous() for name, x in program.inputs.items()},
        quant_config=QuantConfig(pt2e_quantizer=static) if precision == "int8" else None,
    ).export(str(path))
    if precision == "fp16":
        store_weights_in_fp16(path)
    if precision == "int8":
        dequantise_outputs(path)
    return spec


def lint(path: Path) -> list[str]:
    return rules.lint_tflite(read_model(str(path)))


def int8_convolutions(path: Path) -> int:
    return rules.int8_convolutions(read_model(str(path)))


@cache
def has_gpu() -> bool:
    """Tried on a graph that any GPU takes, so that a refused bundle never passes for no GPU."""
    with silenced():
        relu = litert_torch.convert(nn.ReLU().eval(), (torch.zeros(1, 2, 2, 4),)).model_content()
        try:
            compile_model(relu, RunOptions(accelerator="gpu"))
        except BackendError:
            return False
    return True


def checks(bundle: Bundle) -> Iterator[Check]:
    yield bundle.open()
    gpu = RunOptions(accelerator="gpu-fp32" if bundle.manifest.precision == "fp32" else "gpu")
    yield bundle.open(gpu) if has_gpu() else "LiteRT finds no GPU, so only its CPU was checked"


def spied(bundle: Bundle, spy: Spy) -> dict[str, Runner]:
    return {
        name: SpiedTflite(bundle.folder / spec.file, spec, spy)
        for name, spec in bundle.manifest.graphs.items()
    }
