"""The light that an input portrait was taken in, mixed from its one-light pictures."""

import torch
import torch.nn.functional as F
from torch import Tensor

from relight.contract import GAMMA
from relight.training.camera import raised
from relight.training.dice import Dice
from relight.training.pool import People

_KEYS = 2  # Point lights in one mix.
_SUN_ABOVE = 12.0  # Times an environment's mean radiance.


def studio_weights(directions: Tensor, points: int, dice: Dice) -> Tensor:
    """(B, L, 3) weights of a key, a fill and ambient light, or of a flash."""
    lights = directions.shape[1]
    toward_key = dice.normal(0.55, (1, 3))
    toward_key[..., 1] += 0.8
    toward_key[..., 2] += 0.25
    agreement = (directions * F.normalize(toward_key, dim=2)).sum(2, keepdim=True)
    panels = (agreement * dice.uniform(0.5, 5, (1, 1)) + dice.normal(0.6, (lights, 1)))[:, points:]
    keys = (4 * agreement + dice.normal(1.5, (lights, 1)))[:, :points]
    hardness = dice.uniform(0, 0.95, (1, 1)) * dice.chance(0.6, (1, 1))
    weights = torch.cat([hardness * keys.softmax(1), (1 - hardness) * panels.softmax(1)], 1)
    flash = dice.chance(0.12, (1, 1)) * dice.uniform(0.5, 4, (1, 1)).exp()
    weights[:, :1] += flash
    return (
        weights
        * (dice.normal(0.12, (lights, 1)) * _warmth(weights) + dice.normal(0.04, (lights, 3))).exp()
    )


def _warmth(like: Tensor) -> Tensor:
    return torch.linspace(1, -1, 3, device=like.device)


def _environment(directions: Tensor, points: int, maps: Tensor, dice: Dice) -> Tensor:
    """(B, L, 3) weights of a turned HDR map: suns go to point lights and the rest to panels."""
    _, rows, columns, _ = maps.shape
    polar = (torch.arange(rows, device=maps.device)[:, None] + 0.5) * torch.pi / rows
    around = torch.arange(columns, device=maps.device) * 2 * torch.pi / columns
    around = around + dice.uniform(0, 2 * torch.pi, (1, 1))
    axes = polar.sin() * around.cos(), polar.sin() * around.sin(), polar.cos()
    texels = torch.stack(torch.broadcast_tensors(*axes), 3).flatten(1, 2)
    radiance = maps[dice.index(len(maps))]
    grey = radiance.mean(3, keepdim=True)
    radiance = grey + (radiance - grey) * dice.uniform(0.1, 0.9)
    sun_share = (1 - _SUN_ABOVE / grey).clamp(min=0).flatten(1, 2)
    energy = (radiance * polar.sin()[..., None]).flatten(1, 2) / (rows * columns)
    agreement = directions @ texels.transpose(1, 2)  # (B, L, texels)
    suns = (60 * agreement[:, :points]).softmax(1) @ (energy * sun_share)
    sky = (8 * agreement[:, points:]).softmax(1) @ (energy * (1 - sun_share))
    return torch.cat([suns, sky + 0.002], 1)


def _foreign_shadow(size: int, dice: Dice) -> Tensor:
    """(B, 1, S, S): what a branch, a blind or a hand lets through of a hard light."""
    shape = dice.field(1, 4, size) + dice.uniform(0, 0.5) * dice.field(1, 14, size)
    passes = torch.sigmoid((shape + 0.4) * dice.uniform(2, 25))
    return torch.where(dice.chance(0.12), passes, 1)


def strongest_points(weights: Tensor, points: int) -> tuple[Tensor, Tensor]:
    """The (B, 2) point lights that a mix uses, and their (B, 2, 3) weights."""
    keys = weights[:, :points].sum(2).topk(_KEYS).indices
    return keys, weights.gather(1, keys[..., None].expand(-1, -1, 3))


def mix_lights(
    people: People, chosen: Tensor, weights: Tensor, shadow: Tensor | float = 1.0
) -> tuple[Tensor, Tensor]:
    """Each (B, 3, S, S), linear: the portrait under (B, L, 3) weights, and in flat light."""
    keys, key_weights = strongest_points(weights, people.points)
    hard = raised(people.encoded(chosen, keys), GAMMA).mul_(key_weights[..., None, None]).sum(1)
    panels = weights[:, people.points :]
    frontal = torch.zeros_like(panels)
    frontal[:, :5] = 1.6 / 5
    soft, flat = people.under_panels(chosen, torch.stack([panels, frontal], 1)).unbind(1)
    return hard * shadow + soft, flat


def light_portraits(people: People, chosen: Tensor, dice: Dice) -> tuple[Tensor, Tensor]:
    """`mix_lights`, in a studio's light or an environment's."""
    points, directions = people.points, F.normalize(people.positions[chosen], dim=2)
    weights = studio_weights(directions, points, dice)
    if len(people.environments):
        outside = _environment(directions, points, people.environments, dice)
        weights = torch.where(dice.chance(0.35, (1, 1)), outside, weights)
    return mix_lights(people, chosen, weights, _foreign_shadow(people.size, dice))
