"""The estimator's losses: the supplement's three, and ours on what a map does to a face."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.func import functional_call

from relight.contract import ENVIRONMENT_FLOOR, GAMMA
from relight.estimation import sphere
from relight.networks.estimator import EstimatorNetwork
from relight.training.estimation.batches import LitBatch, Views
from relight.training.estimation.scenes import Texels
from relight.training.recipe import Estimation

_BALL = 16
_BRIGHTEST_SHARE = 0.05


def encode(maps: Tensor) -> Tensor:
    return (maps + ENVIRONMENT_FLOOR).log()


def decode(encoded: Tensor) -> Tensor:
    """Not clamped at zero, so that a texel which is too dark still has a gradient."""
    return encoded.clamp(max=10).exp() - ENVIRONMENT_FLOOR


def _chroma(colours: Tensor) -> Tensor:
    """(B, 3) linear RGB to logarithms that add up to zero."""
    logarithms = colours.clamp(min=1e-3).log()
    return logarithms - logarithms.mean(1, keepdim=True)


def _apart(one: Tensor, other: Tensor) -> Tensor:
    """(B,): about the angle between two (B, 3) directions."""
    return ((F.normalize(one) - F.normalize(other)).square().sum(1) + 1e-4).sqrt()


def brightest_colour(maps: Tensor) -> Tensor:
    """(B, 3): the chroma of the brightest texels' mean."""
    texels = maps.flatten(2)
    brightest = texels.mean(1, keepdim=True).topk(round(_BRIGHTEST_SHARE * texels.shape[2])).indices
    return _chroma(texels.gather(2, brightest.expand(-1, 3, -1)).mean(2))


class EstimatorObjective(nn.Module):
    def __init__(self, network: EstimatorNetwork, weights: Estimation, device: torch.device):
        super().__init__()
        self.network, self.weights, self._texels = network, weights, Texels(device)
        network.colour_regressor.requires_grad_(not weights.consistency)
        arrays = (sphere.matte_transport(_BALL), sphere.glossy_transport(_BALL))
        tensors = (torch.from_numpy(one).to(device) for one in (*arrays, *sphere.key_transport()))
        self._matte, self._glossy, self._key_axes, self._key = tensors

    @property
    def learners(self) -> nn.ModuleDict:
        return nn.ModuleDict({"network": self.network})

    def forward(self, batch: LitBatch) -> Tensor:
        return self.terms(batch)["total"]

    def terms(self, batch: LitBatch) -> dict[str, Tensor]:
        crops = torch.cat([batch.crops, batch.real.crops]) if batch.real else batch.crops
        encoded = self.network(crops.contiguous(memory_format=torch.channels_last)).contiguous()
        rendered, real = encoded.tensor_split([len(batch.crops)])
        with torch.autocast(encoded.device.type, enabled=False):
            terms = self._light_terms(rendered, batch.maps) | self._colour_terms(
                rendered, batch.maps
            )
            if batch.real:
                terms["consistency"] = self._disagreement(decode(real), batch.real)
        factors = self.weights.model_dump() | {"regressor": 1}
        weighted = [factors[name] * term for name, term in terms.items()]
        return terms | {"total": torch.stack(weighted).sum()}

    def _key_vote(self, texels: Tensor) -> Tensor:
        """(B, 3) toward the key light. It is of length 1 for a lone lamp, and 0 for even light."""
        votes = sphere.key_votes(self._texels.luminance @ texels @ self._key.T)
        return F.normalize(votes, p=1) @ self._key_axes

    def _light_terms(self, encoded: Tensor, truth: Tensor) -> dict[str, Tensor]:
        """An error in logarithms alone would settle on a map with far too little sun."""
        ours, true = decode(encoded).flatten(2), truth.flatten(2)
        squared = (encoded - encode(truth)).square().mean(1).flatten(1)
        glossy = [(one @ self._glossy.T + 2 * ENVIRONMENT_FLOOR).sqrt() for one in (ours, true)]
        key = self._key_vote(true)
        clarity = key.norm(dim=1) ** 4  # In soft light, the key's direction is mostly noise.
        return {
            "reconstruction": (squared @ self._texels.areas).mean() / (4 * torch.pi),
            "matte": F.smooth_l1_loss(ours @ self._matte.T, true @ self._matte.T, beta=0.1),
            "glossy": (glossy[0] - glossy[1]).abs().mean(),
            "tint": F.l1_loss(_chroma(ours @ self._texels.seen), _chroma(true @ self._texels.seen)),
            "direction": (clarity * _apart(self._key_vote(ours), key)).mean(),
        }

    def _colour_terms(self, encoded: Tensor, truth: Tensor) -> dict[str, Tensor]:
        """The regressor learns from true maps only, and judges the generator's."""
        regressor, colour = self.network.colour_regressor, brightest_colour(truth)
        fixed = {name: weight.detach() for name, weight in regressor.named_parameters()}
        return {
            "colour": F.l1_loss(functional_call(regressor, fixed, encoded), colour),
            "regressor": F.l1_loss(regressor(encode(truth)), colour),
        }

    def _disagreement(self, maps: Tensor, views: Views) -> Tensor:
        restored = self._texels.turned(maps, views.turns.mT) / views.casts
        one, other = (restored / self._texels.brightness(restored)).flatten(2).chunk(2)
        return ((one - other) @ self._matte.T).abs().mean()

    def sheet(self, batch: LitBatch) -> Tensor:
        """(B, 3, 3, S, S): each crop, then its estimated and its true map."""
        both = torch.stack([decode(self.network(batch.crops)).clamp(min=0), batch.maps], 1)
        shown = F.interpolate((both / (2 + both)) ** (1 / GAMMA), (3, *batch.crops.shape[2:]))
        return torch.cat([batch.crops[:, None], shown], 1)
