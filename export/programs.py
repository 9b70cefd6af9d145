"""The graphs of a bundle, while they are still PyTorch modules."""

from dataclasses import dataclass

import torch
from torch import Tensor, fx

from calibration.graph import estimates_light, example_inputs, extract
from relight.networks.network import Encoding, Maps, Relit
from runtimes.manifest import GraphSpec, TensorSpec

_WHOLE = {"relight": (("image", "light"), Relit._fields)}
_SPLIT = {
    "encode": (("image",), Encoding._fields),
    "shade": ((*Encoding._fields, "light"), Maps._fields),
}
_ESTIMATOR = {"estimate": (("image",), ("environment",))}
_RANGES = {"image": (0.0, 1.0), "gain": (0.0, None), "level": (0.0, 1.0)}


@dataclass(frozen=True)
class Program:
    name: str
    module: fx.GraphModule
    inputs: dict[str, Tensor]
    """Examples, in the order in which the module takes them."""
    outputs: dict[str, Tensor]

    def spec(self, suffix: str, layout: str = "NCHW", image_layout: str | None = None) -> GraphSpec:
        def describe(name: str, tensor: Tensor) -> TensorSpec:
            spatial = (name == "image" and image_layout) or layout
            return TensorSpec.model_validate(
                {
                    "name": name,
                    "shape": tuple(tensor.shape),
                    "layout": "NC" if tensor.dim() == 2 else spatial,
                    "range": _RANGES.get(name, (None, None)),
                }
            )

        return GraphSpec(
            file=self.name + suffix,
            inputs=tuple(describe(*item) for item in self.inputs.items()),
            outputs=tuple(describe(*item) for item in self.outputs.items()),
        )


def programs(graph: fx.GraphModule, size: int, split: bool) -> list[Program]:
    """An estimator has no halves, so it is one graph whatever `split` says."""
    examples = example_inputs(graph, size)
    with torch.no_grad():
        examples |= graph(*examples.values())
    parts = _ESTIMATOR if estimates_light(graph) else _SPLIT if split else _WHOLE
    return [
        Program(
            name,
            extract(graph, inputs, outputs),
            {tensor: examples[tensor].contiguous() for tensor in inputs},
            {tensor: examples[tensor] for tensor in outputs},
        )
        for name, (inputs, outputs) in parts.items()
    ]
