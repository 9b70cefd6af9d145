"""How a portrait sits in its crop: flips, roll, scale, tight frames and imperfect masks."""

import torch
import torch.nn.functional as F
from torch import Tensor

from relight.contract import CROP_PER_FACE
from relight.stage.rig import FACE_BOX, FIELD_OF_VIEW
from relight.training.dice import Dice


def coordinates(size: int, device: torch.device) -> Tensor:
    """(2, S, S): x to the right and y down, from -1 to 1."""
    steps = (torch.arange(size, device=device) + 0.5) * 2 / size - 1
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"))


def reframe(
    pictures: Tensor, lights: Tensor, size: int, dice: Dice, looseness: float = 1
) -> tuple[Tensor, Tensor, Tensor]:
    """Crop (B, C, H, W) renders, and turn their (B, K, 3) lights with them.

    Also returns (B, 1, S, S), which is 1 where the crop lies inside the render.
    """
    roll = dice.normal(0.1, (1, 1)) * (1 + 2.5 * dice.chance(0.15, (1, 1)))
    flip = 1 - 2.0 * dice.chance(0.5, (1, 1))
    cos, sin = roll.cos(), roll.sin()
    zoom = (dice.normal(0.09 * looseness, (1, 1, 1)) + dice.normal(0.03, (2, 1, 1))).exp()
    bent = coordinates(size, dice.device) + 0.008 * dice.field(2, 7, size)
    shift = dice.normal(0.035 * looseness, (2, 1, 1))
    placed = (bent * zoom + shift) * CROP_PER_FACE * FACE_BOX / FIELD_OF_VIEW
    x, y = placed.unbind(1)
    grid = torch.stack([flip * (cos * x - sin * y), sin * x + cos * y], 3)
    crops = F.grid_sample(pictures, grid, padding_mode="border", align_corners=False)

    right, toward, up = lights.split(1, 2)
    right = right * flip
    turned = torch.cat([cos * right - sin * up, toward, sin * right + cos * up], 2)
    return crops, turned, (grid.abs().amax(3) < 1)[:, None].float()


def photo_frame(size: int, dice: Dice, close_up_odds: float) -> Tensor:
    """(B, 1, S, S): 0 where the crop reaches past the photo's edge."""
    close_up = (0.3 + 0.45 * dice.uniform(0, 1) ** 2) * dice.uniform(0.9, 1.3, (4, 1, 1))
    loose = torch.where(dice.chance(0.2, (4, 1, 1)), dice.uniform(0.35, 1, (4, 1, 1)), 2)
    reach = torch.where(dice.chance(close_up_odds), close_up, loose)
    position = coordinates(size, dice.device)
    return (torch.cat([position, -position]) < reach).all(1, keepdim=True).float()


def imperfect_mask(alpha: Tensor, dice: Dice) -> Tensor:
    """A segmenter's idea of the outline: smoothed, shifted, and now and then absent."""
    size = alpha.shape[2]
    coarse = F.avg_pool2d(F.adaptive_avg_pool2d(alpha, 32), 3, 1, 1, count_include_pad=False)
    soft = F.interpolate(coarse, size, mode="bilinear")
    error = dice.normal(0.14) + 0.05 + dice.uniform(0, 0.2) * dice.field(1, 8, size)
    outline = torch.lerp(soft, alpha, dice.uniform(0, 0.5)) + error.clamp(-0.35, 0.35) - 0.5
    rough = (outline * dice.uniform(3.4, 12) + 0.5).clamp(0, 1)
    return torch.where(dice.chance(0.04), 1, torch.where(dice.chance(0.2), alpha, rough))
