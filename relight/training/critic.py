"""Stage 2: a discriminator shaped like the encoder, and the relativistic loss on its patches."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.func import functional_call

from relight.networks.config import NetworkConfig
from relight.networks.network import luminance
from relight.networks.trunks import TRUNKS

PATCHES = 50
_PATCH_SHARE = 70 / 512


def _patches(pictures: Tensor, corners: Tensor, side: int) -> Tensor:
    """(N, C, S, S) and (N, P, 2) rows and columns to (N * P, C, side, side)."""
    rows, columns = (corners[..., None] + torch.arange(side, device=corners.device)).unbind(2)
    picture = torch.arange(len(pictures), device=corners.device)[:, None, None, None]
    cut = pictures.permute(0, 2, 3, 1)[picture, rows[..., None], columns[..., None, :]]
    return cut.flatten(0, 1).permute(0, 3, 1, 2)


def relativistic_loss(should_win: Tensor, should_lose: Tensor) -> Tensor:
    """Low when each score of one side beats the other side's average."""
    wins, losses = should_win - should_lose.mean(), should_lose - should_win.mean()
    return (F.softplus(-wins).mean() + F.softplus(losses).mean()) / 2


class Critic(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        trunk = TRUNKS[config.architecture](config)
        self.layers = nn.Sequential(*trunk.encoder, nn.Conv2d(trunk.channels[-1], 1, 1, bias=False))

    def forward(self, relit: Tensor, target: Tensor) -> dict[str, Tensor]:
        """Each term reaches only its own side's weights, so one backward pass trains both."""
        size = relit.shape[2]
        side = round(size * _PATCH_SHARE)
        corners = torch.randint(size - side + 1, (len(relit), PATCHES, 2), device=relit.device)
        patches = torch.cat([_patches(pictures, corners, side) for pictures in (relit, target)])
        patches = torch.cat([patches, luminance(patches)], 1)

        fixed = {name: weight.detach() for name, weight in self.layers.named_parameters()}
        fake, real = functional_call(self.layers, fixed, patches).float().chunk(2)
        judged_fake, judged_real = self.layers(patches.detach()).float().chunk(2)
        return {
            "adversarial": relativistic_loss(fake, real),
            "critic": relativistic_loss(judged_real, judged_fake),
        }
