"""The paper's losses, and ours that keep the maps honest."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from relight.networks.lighting import light_code
from relight.networks.network import Encoding, Maps, RelightNetwork, apply_maps
from relight.training.batches import Batch
from relight.training.critic import Critic
from relight.training.perceptual import VggFeatures
from relight.training.recipe import LossWeights

_PATCHES_ACROSS = 7  # The paper's 128-pixel patches, overlapping by half, in 512 pixels.
_TYPICAL_FACE = 0.6


def _window_mean(values: Tensor) -> Tensor:
    return F.avg_pool2d(F.avg_pool2d(values, 4), 2, 1)


def dssim(first: Tensor, second: Tensor) -> Tensor:
    """(N, 1, S/4 - 1, S/4 - 1), on 8x8 windows every four pixels."""
    mean = _window_mean
    product, squares = mean(first) * mean(second), mean(first) ** 2 + mean(second) ** 2
    covariance, variances = mean(first * second) - product, mean(first**2 + second**2) - squares
    similarity = (2 * product + 0.01**2) / (squares + 0.01**2)
    similarity = similarity * (2 * covariance + 0.03**2) / (variances + 0.03**2)
    return (1 - similarity.mean(1, keepdim=True)) / 2


def _sum_over_patches(errors: Tensor, weight: Tensor) -> Tensor:
    """The sum of each patch's own weighted mean, so a patch of hair counts like one of cheek."""
    half_patch = max(1, round(errors.shape[2] / (_PATCHES_ACROSS + 1)))
    total, cover = (
        F.avg_pool2d(F.avg_pool2d(values, half_patch, ceil_mode=True), 2, 1)
        for values in (errors * weight, weight)
    )
    return (total / (cover + 0.05)).sum((1, 2, 3)).mean()


def _steps(values: Tensor) -> Tensor:
    """(N, 1, H - 1, W - 1): the size of the step to the right, plus that of the step down."""
    corner = values[..., :-1, :-1]
    steps = (values[..., :-1, 1:] - corner).abs() + (values[..., 1:, :-1] - corner).abs()
    return steps.mean(1, keepdim=True)


def _edge_error(difference: Tensor, weight: Tensor) -> Tensor:
    """Errors in slope at three scales: a blurred shadow edge costs more than its pixels do."""
    total = difference.new_zeros(())
    for _ in range(3):
        difference, weight = F.avg_pool2d(difference, 2), F.avg_pool2d(weight, 2)
        total = total + (_steps(difference) * weight[..., :-1, :-1]).mean() / weight.mean()
    return total / 3


def _per_light(values: Tensor, batch: Batch) -> Tensor:
    return values.repeat_interleave(batch.lights.shape[1], 0)


def predict_maps(network: RelightNetwork, batch: Batch) -> Maps:
    """With portraits and lights flattened into the first axis."""
    crop = (batch.photo * batch.mask).contiguous(memory_format=torch.channels_last)
    encoding = Encoding(*(_per_light(part, batch) for part in network.encode(crop)))
    return network.shade(encoding, batch.lights.flatten(0, 1))


def relight(batch: Batch, maps: Maps) -> Tensor:
    """As in the photo pipeline, the maps act on the unmasked photo."""
    return apply_maps(_per_light(batch.photo, batch), maps)


def _compared(batch: Batch, maps: Maps) -> tuple[Tensor, Tensor]:
    """The relit and the true pictures at a common exposure, alike wherever the weight is zero."""
    exposure = _TYPICAL_FACE / _per_light(batch.brightness, batch)
    target, counts = batch.targets.flatten(0, 1), _per_light(batch.weight, batch) > 0
    return torch.where(counts, relight(batch, maps), target) * exposure, target * exposure


def picture_terms(batch: Batch, maps: Maps, knee: float) -> dict[str, Tensor]:
    relit, target = _compared(batch, maps)
    weight = _per_light(batch.weight, batch)
    exposure = _TYPICAL_FACE / _per_light(batch.brightness, batch)
    pixel = F.smooth_l1_loss(relit, target, reduction="none", beta=knee).mean(1, keepdim=True)
    structure, window_weight = dssim(relit, target), _window_mean(weight)
    map_weight = F.avg_pool2d(weight, 2)
    restraint = (map_weight + 0.1) / weight.mean()
    return {
        "global_smooth_l1": (pixel * weight).mean() / weight.mean(),
        "global_dssim": (structure * window_weight).mean() / window_weight.mean(),
        "local_smooth_l1": _sum_over_patches(pixel, weight),
        "local_dssim": _sum_over_patches(structure, window_weight),
        "edges": _edge_error(relit - target, weight),
        # Only the gain carries a large photo's detail, so it should do most of the work.
        "offset": (maps.offset.abs() * F.avg_pool2d(exposure, 2) * restraint).mean(),
        "gain_colour": ((maps.gain - maps.gain.mean(1, keepdim=True)).abs() * restraint).mean(),
        # Where a real mask is too generous, the maps should simply carry on.
        "flat_outside": (_steps(maps.gain) * (map_weight < 0.05)[..., :-1, :-1]).mean(),
    }


class Objective(nn.Module):
    """The network and its losses as one module, for Accelerate to wrap."""

    def __init__(self, network: RelightNetwork, weights: LossWeights, compile: bool) -> None:
        super().__init__()
        self.network, self.weights = network, weights
        self.vgg = VggFeatures.pretrained() if weights.vgg else None
        self.critic = Critic(network.config) if weights.adversarial else None
        # The network itself would take longer to compile than a short run lasts.
        self._training_terms = torch.compile(picture_terms, dynamic=False, disable=not compile)

    @property
    def learners(self) -> nn.ModuleDict:
        """What a run trains and saves."""
        critic = {"critic": self.critic} if self.critic else {}
        return nn.ModuleDict({"network": self.network, **critic})

    def forward(self, batch: Batch) -> Tensor:
        return self.terms(batch)["total"]

    def terms(self, batch: Batch) -> dict[str, Tensor]:
        compare = self._training_terms if self.training else picture_terms
        # Channels-last suits the network, and makes three-channel arithmetic crawl.
        maps = Maps(*(one.contiguous() for one in predict_maps(self.network, batch)))
        terms = compare(batch, maps, self.weights.smooth_l1_knee)
        code, lighting = light_code(batch.lights.flatten(0, 1)), self.network.lighting
        terms["light"] = F.mse_loss(lighting.reconstruct(lighting.embed(code)).float(), code)
        if self.vgg:
            terms["vgg"] = F.mse_loss(*(self.vgg(one).float() for one in _compared(batch, maps)))
        if self.critic:
            terms |= self.critic(*_compared(batch, maps))
        factors = self.weights.model_dump() | {"critic": 1}
        weighted = [factors[name] * term for name, term in terms.items()]
        return terms | {"total": torch.stack(weighted).sum()}

    def sheet(self, batch: Batch) -> Tensor:
        """(B, 1 + 2K, 3, S, S): each input, then the result and the truth for each light."""
        relit = relight(batch, predict_maps(self.network, batch)).reshape(batch.targets.shape)
        pairs = torch.stack([relit, batch.targets], 2).flatten(1, 2)
        return torch.cat([batch.photo[:, None], pairs], 1) * batch.mask[:, None]
