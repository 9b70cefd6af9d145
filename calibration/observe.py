"""Run calibration samples, and see each tensor beside its pull on the final image."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import cycle, product

import torch
from torch import Tensor, fx

from calibration.graph import inputs_of, visit
from calibration.light_difference import relative_sphere
from calibration.sets import CalibrationSet


@dataclass(frozen=True)
class Example:
    image: Tensor
    light: Tensor
    subject: Tensor
    """(S, S), bool."""


def examples(calibration: CalibrationSet, size: int) -> list[Example]:
    return [Example(*map(torch.from_numpy, inputs)) for inputs in calibration.inputs(size)]


def flat_fields(calibration: CalibrationSet, size: int) -> list[Example]:
    """Inputs of one colour, as in a blown-out face. All their pixels round the same way."""
    corners = [colour for colour in product((0.03, 0.97), repeat=3) if len(set(colour)) > 1]
    lights = [sample.light for sample in calibration.samples if sample.light[1] > 0]
    everywhere = torch.ones(size, size, dtype=torch.bool)
    return [
        Example(
            torch.tensor(colour).reshape(1, 3, 1, 1) * everywhere, torch.tensor([light]), everywhere
        )
        for colour, light in zip([(0.9, 0.9, 0.9)] * 3 + corners, cycle(lights))
    ]


def final_image(outputs: dict[str, Tensor], example: Example) -> Tensor:
    """The relit subject's pixels as a screen shows them, or a ball under the estimated light."""
    if "environment" in outputs:
        return relative_sphere(outputs["environment"])
    return outputs["relit"][0][:, example.subject].clamp(0, 1)


def outputs_of(graph: fx.GraphModule, example: Example) -> dict[str, Tensor]:
    return graph(**inputs_of(graph, example.image, example.light))


def values_of(graph: fx.GraphModule, example: Example, names: Collection[str]) -> dict[str, Tensor]:
    """The named tensors, and the graph's outputs."""
    seen = {}

    def keep(node: fx.Node, value: Tensor) -> Tensor:
        if node.name in names:
            seen[node.name] = value
        return value

    return visit(graph, keep, *inputs_of(graph, example.image, example.light).values()) | seen


def with_gradients(
    graph: fx.GraphModule, samples: list[Example], names: Collection[str]
) -> Iterator[dict[str, tuple[Tensor, Tensor]]]:
    """For each sample, each named tensor and its gradient.

    The gradient is that of a random signed sum of the final image. So for a small error in the
    tensor, (gradient . error) squared estimates the mean squared error that the image suffers.
    """
    random = torch.Generator().manual_seed(0)
    for example in samples:
        with torch.enable_grad():
            tracked = Example(
                example.image.clone().requires_grad_(), example.light, example.subject
            )
            values = values_of(graph, tracked, names)
            pixels = final_image(values, example)
            signs = torch.randint(2, pixels.shape, generator=random) * 2 - 1
            total = (pixels * signs).sum() / max(pixels.numel(), 1) ** 0.5
            gradients = torch.autograd.grad(total, [values[name] for name in names])
        yield {
            name: (values[name].detach(), gradient)
            for name, gradient in zip(names, gradients, strict=True)
        }
