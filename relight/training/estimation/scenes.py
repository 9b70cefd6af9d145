"""Rendered people in a known environment. Maps are (B, 3, 32, 64) linear radiance."""

from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from relight.contract import ENVIRONMENT_SHAPE
from relight.estimation import sphere
from relight.estimation.environment import read_environments
from relight.light import Light
from relight.training.dice import Dice
from relight.training.pool import People
from relight.training.source_light import mix_lights, strongest_points, studio_weights

# Concentrations of von Mises-Fisher lobes.
_POINT, _PANEL, _SUN, _MATCHING = 150.0, 13.0, 25.0, 3.0
_SKY_BELOW = 4.0  # Times a map's mean radiance.


def as_maps(radiances: list[np.ndarray]) -> Tensor:
    stacked = np.array(radiances, np.float32).reshape(-1, *ENVIRONMENT_SHAPE, 3)
    return torch.from_numpy(stacked).permute(0, 3, 1, 2)


def read_maps(folder: Path | None) -> Tensor:
    return as_maps([one.radiance for one in read_environments(folder).values()] if folder else [])


def _frame(direction: Tensor) -> Tensor:
    """(B, 3, 3), whose columns are the direction, a level axis and the third."""
    x, y, _ = direction.unbind(1)
    level = F.normalize(torch.stack([-y, x + 1e-6, 0 * x], 1))
    return torch.stack([direction, level, torch.linalg.cross(direction, level)], 2)


class Texels:
    """`relight.estimation.sphere`'s constants on a device, and what is built from them."""

    def __init__(self, device: torch.device) -> None:
        arrays = sphere.DIRECTIONS, sphere.AREAS, sphere.SEEN, sphere.LUMINANCE
        tensors = (torch.from_numpy(array).to(device) for array in arrays)
        self.directions, self.areas, self.seen, self.luminance = tensors

    def lobes(self, axes: Tensor, concentration: float) -> Tensor:
        """(..., 3) to (..., T), peaking at 1."""
        return (concentration * (axes @ self.directions.T - 1)).clamp(min=-30).exp()

    def brightness(self, maps: Tensor) -> Tensor:
        """(B, 1, 1, 1): a white matte ball's."""
        return (maps.flatten(2) @ self.seen @ self.luminance)[:, None, None, None]

    def turned(self, maps: Tensor, turn: Tensor) -> Tensor:
        """What was in direction `d` goes to `turn @ d`. `turn` is (B, 3, 3), and may mirror."""
        x, y, z = (self.directions @ turn).unbind(2)
        columns = maps.shape[3]
        across = torch.atan2(x, -y) / torch.pi * columns / (columns + 2)
        grid = torch.stack([across, z.clamp(-1, 1).acos() * 2 / torch.pi - 1], 2)
        wrapped = F.pad(maps, (1, 1, 0, 0), "circular")
        grid = grid.unflatten(1, ENVIRONMENT_SHAPE)
        return F.grid_sample(wrapped, grid, padding_mode="border", align_corners=False)

    def recoloured(self, maps: Tensor, dice: Dice) -> Tensor:
        """With a tint that changes across the sphere, so that a few maps stand for many."""
        slope = dice.normal(0.12, (3, 3)) + dice.normal(0.3, (1, 3))
        tint = slope @ self.directions.T + dice.normal(0.07, (3, 1))
        return maps * tint.exp().reshape(maps.shape)

    def sun(self, maps: Tensor) -> Tensor:
        """(B, 3): the middle of the brightest spot."""
        grey = maps.mean(1, keepdim=True)
        peak = self.directions[F.avg_pool2d(grey, 3, 1, 1).flatten(1).argmax(1)]
        votes = self.lobes(peak, _SUN) * grey.flatten(1) ** 2 * self.areas
        return F.normalize(votes @ self.directions)


class Scenes:
    def __init__(self, people: People) -> None:
        self.people, self.texels = people, Texels(people.pictures.device)

    def _directions(self, chosen: Tensor) -> Tensor:
        return F.normalize(self.people.positions[chosen], dim=2)

    def aligned(self, chosen: Tensor, maps: Tensor, dice: Dice) -> Tensor:
        """Turns each map until its sun is on one of the person's point lights, tilting little."""
        sun, points = self.texels.sun(maps), self._directions(chosen)[:, : self.people.points]
        tilt = (points[..., 2].asin() - sun[:, 2:].asin()).abs()
        light = (tilt + dice.uniform(0, 0.3, tilt.shape[1:])).argmin(1)
        target = points[torch.arange(len(light), device=light.device), light]
        return self.texels.turned(maps, _frame(target) @ _frame(sun).mT)

    def facing(self, maps: Tensor, azimuth: float) -> Tensor:
        """Turns each map about the vertical, until its sun has this azimuth in degrees."""
        level = F.normalize(self.texels.sun(maps) * maps.new_tensor([1, 1, 0]))
        target = maps.new_tensor([Light(azimuth).position])
        return self.texels.turned(maps, _frame(target) @ _frame(level).mT)

    def weights_for(self, chosen: Tensor, maps: Tensor) -> Tensor:
        """(B, L, 3): the sun goes to the nearest point light, and panels are fitted to the rest."""
        texels, count = self.texels, self.people.points
        points, panels = self._directions(chosen).tensor_split([count], 1)
        sun, grey = texels.sun(maps), maps.mean(1).flatten(1)
        ceiling = _SKY_BELOW * (grey @ texels.areas)[:, None] / (4 * torch.pi)
        share = (2 * texels.lobes(sun, _SUN)).clamp(max=1) * (1 - ceiling / grey).clamp(min=0)
        in_view = (4 * texels.directions[:, 1] + 3.8).clamp(0, 1)
        energy = maps.flatten(2).mT * (texels.areas * in_view)[:, None]
        nearest = F.one_hot((points @ sun[..., None])[..., 0].argmax(1), count)

        # Non-negative least squares on blurred light, by multiplicative updates.
        blur = texels.lobes(panels, _MATCHING)
        wanted = blur @ (energy * (1 - share)[..., None])
        gives = blur @ self._shapes(panels, _PANEL).mul(texels.areas).mT
        soft = wanted
        for _ in range(20):
            soft = soft * wanted / (gives @ soft + 1e-9)
        return torch.cat([nearest[..., None] * (share[:, None] @ energy), soft], 1)

    def _shapes(self, axes: Tensor, concentration: float) -> Tensor:
        lobes = self.texels.lobes(axes, concentration)
        return lobes / (lobes @ self.texels.areas)[..., None]

    def studio(self, chosen: Tensor, dice: Dice) -> tuple[Tensor, Tensor]:
        """Procedural weights and their exact map: a studio's, or one bare lamp's in a dark room."""
        count, directions = self.people.points, self._directions(chosen)
        weights = studio_weights(directions, count, dice)
        bare = F.one_hot(dice.index(count * 9 // 10), weights.shape[1])[..., None]
        room = weights / weights.sum(1, keepdim=True) * dice.uniform(0, 1, (1, 1)) ** 2
        weights = torch.where(dice.chance(0.6, (1, 1)), bare + room, weights)

        keys, key_weights = strongest_points(weights, count)
        hard = self._shapes(directions.gather(1, keys[..., None].expand(-1, -1, 3)), _POINT)
        soft = self._shapes(directions[:, count:], _PANEL)
        maps = key_weights.mT @ hard + weights[:, count:].mT @ soft
        return weights, maps.unflatten(2, ENVIRONMENT_SHAPE)

    def picture(self, chosen: Tensor, weights: Tensor, maps: Tensor) -> tuple[Tensor, Tensor]:
        """The linear portraits and their maps, at the exposure where a matte ball averages 1."""
        brightness = self.texels.brightness(maps)
        portraits = mix_lights(self.people, chosen, weights)[0]
        return portraits * (sphere.FRONTAL_BALL / brightness), maps / brightness
