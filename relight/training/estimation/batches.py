"""The estimator's examples: rendered portraits with true maps, and pairs of real frames."""

from typing import NamedTuple

import torch
from torch import Tensor

from relight.contract import GAMMA
from relight.networks.network import luminance
from relight.training import camera
from relight.training.batches import expose
from relight.training.dice import Dice
from relight.training.estimation.scenes import Scenes
from relight.training.framing import imperfect_mask, photo_frame, reframe
from relight.training.pool import People
from relight.training.recipe import Recipe

_NEARBY_FRAMES = 6
_EASIEST_DARKNESS = 0.34
_CANDIDATES = 4  # Of these, the person furthest from that darkness is drawn.
_LOOSENESS = 1.5  # A detector's box is less exact around a face that is half in shadow.


class Views(NamedTuple):
    """2R real crops: one of each pair, then the other."""

    crops: Tensor  # (2R, 3, S, S)
    turns: Tensor  # (2R, 3, 3), the flip and roll that each was given
    casts: Tensor  # (2R, 3, 1, 1), and its white balance, in linear RGB


class LitBatch(NamedTuple):
    crops: Tensor  # (B, 3, S, S), masked and gamma-encoded
    maps: Tensor  # (B, 3, 32, 64), linear
    real: Views | None = None


def _reframed(layers: Tensor, size: int, dice: Dice) -> tuple[Tensor, Tensor, Tensor]:
    axes = torch.eye(3, device=dice.device).expand(dice.batch, 3, 3)
    layers, turned_axes, frame = reframe(layers, axes, size, dice, _LOOSENESS)
    return layers, turned_axes.mT, frame


def _draw(people: People, dice: Dice) -> Tensor:
    """The lightest and the darkest skin are the easiest to take for a light's colour."""
    drawn = torch.stack([dice.index(people.count) for _ in range(_CANDIDATES)])
    hardest = (people.darkness[drawn] - _EASIEST_DARKNESS).abs().argmax(0, keepdim=True)
    return drawn.gather(0, hardest)[0]


@torch.no_grad()
def mix_lit_batch(people: People, recipe: Recipe, environments: Tensor) -> LitBatch:
    dice, size = Dice(recipe.schedule.batch, people.pictures.device), recipe.network.size
    scenes, chosen, settings = Scenes(people), _draw(people, dice), recipe.augmentation
    weights, maps = scenes.studio(chosen, dice)
    if len(environments):
        measured = dice.chance(0.5)
        drawn = scenes.texels.recoloured(environments[dice.index(len(environments))], dice)
        outside = scenes.aligned(chosen, drawn, dice)
        weights = torch.where(measured[..., 0], scenes.weights_for(chosen, outside), weights)
        maps = torch.where(measured, outside, maps)
    portraits, maps = scenes.picture(chosen, weights, maps)
    layers = torch.cat([camera.raised(portraits, 1 / GAMMA), people.alphas[chosen] / 255], 1)
    layers, turn, frame = _reframed(layers, size, dice)
    maps, alpha = scenes.texels.turned(maps, turn), layers[:, 3:]

    # The map's texels ride along as more pixels, so that they get the same white balance.
    pixels = torch.cat([layers[:, :3].flatten(2), maps.flatten(2) ** (1 / GAMMA)], 2)
    pixels = camera.colour_response(pixels[:, None, :, None], settings, dice)[:, 0, :, 0]
    photo = pixels[..., : size**2].reshape(-1, 3, size, size)
    maps = pixels[..., size**2 :].reshape(maps.shape) ** GAMMA
    # A tone curve on each channel would change colours, and the map could not follow it.
    grey = luminance(photo).expand_as(photo)
    toned = expose(grey[:, None], alpha, settings, dice) * ((photo + 1e-3) / (grey + 1e-3))[:, None]
    photo = camera.stored(camera.shoulder(toned, dice)[:, 0], dice)
    mask = imperfect_mask(alpha, dice) * frame * photo_frame(size, dice, settings.close_up_odds)
    return LitBatch(photo.clamp(0, 1) * mask, maps / scenes.texels.brightness(maps))


class RealPairs:
    """Two nearby frames of a clip, each framed, exposed and tinted in its own way."""

    def __init__(self, clips: list[Tensor], recipe: Recipe, device: torch.device) -> None:
        self._frames = torch.cat(clips).to(device)
        self._lengths = torch.tensor([len(clip) for clip in clips], device=device)
        self._starts = self._lengths.cumsum(0) - self._lengths
        self._size = recipe.network.size
        # The supplement's two rendered portraits to each real one.
        self._pairs = max(1, recipe.schedule.batch // 4)

    def __call__(self) -> Views:
        pair, dice = (Dice(n * self._pairs, self._frames.device) for n in (1, 2))
        # A frame is drawn, and not a clip, so that a video counts for more than a photo.
        first = pair.index(len(self._frames))
        clip = torch.searchsorted(self._starts, first, right=True) - 1
        last = self._starts[clip] + self._lengths[clip] - 1
        second = (first + pair.index(_NEARBY_FRAMES)).minimum(last)
        frames = self._frames[torch.cat([first, second])] / 255
        crops, turns, frame = _reframed(frames, self._size, dice)
        cast = dice.normal(0.04, (3, 1, 1)).exp()
        crops = crops * frame * cast * dice.uniform(0.6, 1.1)
        return Views(camera.sensor_noise(crops, dice).clamp(0, 1), turns, cast**GAMMA)
