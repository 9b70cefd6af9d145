"""Find the first layer at which an exported file parts from PyTorch."""

from collections import defaultdict

import numpy as np
import torch
from torch import Tensor, fx, nn

from calibration.graph import after_activation, module_of, trace, visit
from export.parity.cases import Case
from export.parity.reference import Reference
from export.targets import exporter
from runtimes.bundle import Bundle
from runtimes.compare import psnr
from runtimes.manifest import Precision
from runtimes.runner import Array, run_in_order

_DIVERGED_DB: dict[Precision, float] = {"fp32": 70, "fp16": 30, "int8": 15}
_SAMPLE_SIZE = 4096


def _sample(values: Array) -> Array:
    spots = np.random.default_rng(0).integers(values.size, size=min(values.size, _SAMPLE_SIZE))
    return values[np.unravel_index(spots, values.shape)]


def first_divergence(bundle: Bundle, reference: Reference, case: Case) -> str:
    """Converters rename and fuse ops, so each layer is matched to the file's nearest tensor."""
    in_file = defaultdict(list)
    runners = exporter(bundle.manifest.target).spied(
        bundle, lambda values: in_file[values.squeeze().shape].append(_sample(values))
    )
    run_in_order(runners, case.inputs)

    graph = trace(reference.network, reference.size)
    layers = {
        after_activation(node): str(node.target)
        for node in graph.graph.nodes
        if isinstance(module_of(node), nn.Conv2d | nn.Linear)
    }
    matches = {}

    def match(node: fx.Node, value: Tensor) -> Tensor:
        if node in layers and (candidates := in_file[tuple(value.squeeze().shape)]):
            wanted = _sample(value.numpy())
            if strength := float(np.sqrt(np.mean(np.square(wanted, dtype=np.float64)))):
                matches[layers[node]] = max(psnr(seen, wanted, strength) for seen in candidates)
        return value

    visit(graph, match, *map(torch.from_numpy, case.inputs.values()))
    for layer, signal_to_noise in matches.items():
        if signal_to_noise < _DIVERGED_DB[bundle.manifest.precision]:
            return f"the first layer that diverges is {layer} ({signal_to_noise:.0f} dB on {case})"
    furthest = min(matches, key=matches.__getitem__)
    return (
        f"no one layer diverges in {next(iter(runners.values())).backend}, and the furthest is "
        f"{furthest} ({matches[furthest]:.0f} dB on {case})"
    )
