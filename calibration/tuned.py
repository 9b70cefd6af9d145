"""The form of a network that is calibrated and exported: the same function, with less work."""

import torch
from torch import Tensor, nn

from relight.networks.attention import EPSILON, AttentionLayer, ChannelAttention
from relight.networks.estimator import EstimatorNetwork
from relight.networks.network import MAX_NORMALISED_INPUT, Encoding, RelightNetwork, face_level
from relight.weights.folding import fold_weights

_LONGEST_SUM = 128  # Mobile GPUs accumulate in fp16, which loses the tail of a longer sum.


class TunedAttention(nn.Module):
    """`ChannelAttention` with channels last, so that no axis grows to height times width."""

    other_heads: Tensor

    def __init__(self, plain: ChannelAttention, side: int) -> None:
        super().__init__()
        self.pool, self.query, self.key, self.value = (
            plain.pool,
            plain.query,
            plain.key,
            plain.value,
        )
        self.channels = plain.output.in_channels
        self.temperature = nn.Parameter(torch.empty(self.channels, 1))
        self.output = plain.output
        self.register_buffer("other_heads", plain.other_heads, persistent=False)
        coarse = side // getattr(plain.pool, "kernel_size", 1)
        rows = [n for n in range(1, coarse + 1) if coarse % n == 0 and n * coarse <= _LONGEST_SUM]
        self.run_length = max(rows, default=1) * coarse

    def _unit_runs(self, features: Tensor) -> Tensor:
        """(1, C, H, W) to (1, runs, run length, C), with a run's sum of squares averaging one."""
        runs = features.permute(0, 2, 3, 1).reshape(1, -1, self.run_length, self.channels)
        power = (runs * runs).mean(2, keepdim=True).mean(1, keepdim=True)
        return runs * (torch.rsqrt(power + EPSILON) * self.run_length**-0.5)

    def forward(self, features: Tensor) -> Tensor:
        coarse = self.pool(features)
        query, key = self._unit_runs(self.query(coarse)), self._unit_runs(self.key(coarse))
        similarity = (query.transpose(2, 3) @ key).mean(1, keepdim=True)  # (1, 1, C, C)
        weights = (similarity * self.temperature + self.other_heads).softmax(3)
        value = self.value(features).permute(0, 2, 3, 1)
        # The output convolution stays apart: LiteRT's GPU drops a bias beside run-time weights.
        mixed = nn.functional.linear(value, weights.reshape(self.channels, self.channels))
        return self.output(mixed.permute(0, 3, 1, 2))


def _fold(tuned: nn.Module, plain: nn.Module) -> None:
    """Fill `tuned` from `plain` by `fold_weights`, as the shipped graphs are filled."""
    for block in list(tuned.modules()):
        match block, list(block.children()):
            case nn.Sequential(), [nn.Conv2d() as convolution, nn.BatchNorm2d(), *_]:
                convolution.bias = nn.Parameter(torch.empty(convolution.out_channels))
                block[1] = nn.Identity()
    stem = tuned.get_submodule("encoder.0.0")
    stem.weight = nn.Parameter(stem.get_parameter("weight")[:, :3].detach())
    weights = fold_weights({name: t.numpy() for name, t in plain.state_dict().items()})
    tuned.load_state_dict({name: torch.tensor(w) for name, w in weights.items()}, assign=True)
    tuned.eval().requires_grad_(False)


def _normalised(image: Tensor, level: Tensor) -> Tensor:
    """Not times a reciprocal: Core ML adds an epsilon to those."""
    return (image / level).clamp(max=MAX_NORMALISED_INPUT)


class TunedNetwork(RelightNetwork):
    """For one image of one size."""

    def __init__(self, plain: RelightNetwork, size: int) -> None:
        super().__init__(plain.config.model_copy(update={"size": size}))
        for level, skip in enumerate(self.skips):
            for layer in skip.modules():
                if isinstance(layer, AttentionLayer):
                    tuned = TunedAttention(layer.attention, size >> (level + 1))
                    layer.add_module("attention", tuned)
        _fold(self, plain)

    def encode(self, image: Tensor) -> Encoding:
        level = face_level(image)
        features = _normalised(image, level)
        skips = []
        for stage, skip in zip(self.encoder, self.skips, strict=True):
            features = stage(features)
            skips.append(skip(features))
        return Encoding(level, *skips)


class TunedEstimator(EstimatorNetwork):
    def __init__(self, plain: EstimatorNetwork) -> None:
        super().__init__(plain.config)
        self.encoder.append(self.code)  # An fx graph has an attribute `code` of its own.
        self.code = nn.Sequential()
        _fold(self, plain)

    def forward(self, image: Tensor) -> dict[str, Tensor]:  # type: ignore[override]
        return {"environment": self.draw(_normalised(image, face_level(image)))}
