"""Optimisers, learning-rate schedules and the starting point of a run."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from relight.networks.attention import ChannelAttention, GatedFeedForward
from relight.networks.blocks import Residual
from relight.networks.checkpoint import AnyNetwork
from relight.networks.lighting import LightModulation
from relight.networks.network import MAX_GAIN, RelightNetwork
from relight.training.recipe import Schedule

_WARM_UP = 0.02
_PAPER_EPOCHS = 25


@torch.no_grad()
def start_near_identity(network: AnyNetwork) -> None:
    """Every residual branch starts silent, and the maps start by changing little."""
    for module in network.modules():
        if isinstance(module, ChannelAttention | GatedFeedForward):
            for parameter in module.output.parameters():
                parameter.zero_()
        elif isinstance(module, Residual):
            module.second.get_parameter("1.weight").fill_(0.2)
        elif isinstance(module, LightModulation):
            module.scale.weight.mul_(0.3)
    network.head.weight.mul_(0.1)
    bias = network.get_parameter("head.bias").zero_()
    if isinstance(network, RelightNetwork) and network.config.head == "maps":
        bias[:3] = torch.tensor(0.7 / MAX_GAIN).logit()


def _orthogonalise(matrices: Tensor) -> Tensor:
    """Pushes the singular values of (N, rows, columns) toward one, by Newton-Schulz steps."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalise(matrices.mT).mT
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    x = x.bfloat16() if x.is_cuda else x
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(
            x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445
        )
    return x.float()


class Muon(torch.optim.Optimizer):
    """Orthogonalised momentum. PyTorch's own takes no convolution kernels.

    Kernels of one shape are handled together, which keeps a GPU's launch count low.
    """

    def __init__(self, kernels: list[nn.Parameter], lr: float, weight_decay: float) -> None:
        by_shape = defaultdict(list)
        for kernel in kernels:
            by_shape[kernel.shape].append(kernel)
        groups = [{"params": group} for group in by_shape.values()]
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay, "momentum": 0.95})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            kernels, keep = group["params"], group["momentum"]
            gradients = torch.stack([kernel.grad for kernel in kernels])
            state = self.state[kernels[0]]
            if not state:
                state["momentum"] = torch.zeros_like(gradients)
            momentum = state["momentum"].lerp_(gradients, 1 - keep)
            updates = _orthogonalise(gradients.lerp(momentum, keep).flatten(2))
            size_of_adams = 0.2 * max(updates.shape[1:]) ** 0.5
            weights = torch.stack(kernels)
            change = (
                size_of_adams * updates.reshape(weights.shape) + group["weight_decay"] * weights
            )
            torch._foreach_copy_(kernels, (weights - group["lr"] * change).unbind())


def build_optimisers(model: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
    rate, decay = schedule.learning_rate, schedule.weight_decay
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    if schedule.optimiser == "adam":
        return [torch.optim.Adam(trained, rate, weight_decay=decay, fused=True)]
    if schedule.optimiser == "sgd":
        return [torch.optim.SGD(trained, rate, momentum=0.9, weight_decay=decay, fused=True)]
    kernels, others = list[nn.Parameter](), list[nn.Parameter]()
    for parameter in trained:
        mixes_channels = parameter.ndim > 1 and min(parameter.shape[:2]) >= 16
        (kernels if mixes_channels else others).append(parameter)
    adam = torch.optim.AdamW(others, rate, (0.9, 0.99), weight_decay=decay / 5, fused=True)
    return [Muon(kernels, rate, decay), adam]


def learning_rate(schedule: Schedule, progress: float) -> float:
    if schedule.decay == "constant":
        return schedule.learning_rate
    if schedule.decay == "straight":
        return schedule.learning_rate * (1 - progress)
    if schedule.decay == "epochs":
        return schedule.learning_rate * 0.9 ** int(progress * _PAPER_EPOCHS)
    return schedule.learning_rate * min(0.02 + progress / _WARM_UP, 1, 1.25 * (1 - progress))
