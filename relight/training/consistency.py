"""Fine-tuning without labels: a harder copy of a portrait must be relit as the easy one is.

A frozen teacher sees the whole portrait. The student sees it mirrored, tightly cropped, grey, in
another light or through another tone curve, and must give the teacher's result, changed alike.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from relight.contract import GAMMA
from relight.networks.network import (
    Encoding,
    Maps,
    RelightNetwork,
    apply_maps,
    face_level,
    luminance,
)
from relight.training import camera
from relight.training.batches import (
    Batch,
    loss_maps,
    mix_batch,
    target_lights,
    with_unit_irradiance,
)
from relight.training.dice import Dice
from relight.training.framing import photo_frame, reframe
from relight.training.pool import People
from relight.training.recipe import Consistency, Recipe

_BLACK = 0.03  # Below this, a ratio of two pixels is mostly noise.
_MOUTH_EMPHASIS = 4.0


def _with_lit_teeth(relit: Tensor, photo: Tensor, mouth: Tensor) -> Tensor:
    """Rendered teeth are opaque and go black under the lip. Real ones glow, as their cheeks do."""
    cells = [F.avg_pool2d(luminance(picture), photo.shape[2] // 16) for picture in (relit, photo)]
    lit, before = (F.avg_pool2d(values, 3, 1, 1) + 1e-3 for values in cells)
    surroundings = F.interpolate(lit / before, photo.shape[2], mode="bilinear")
    return torch.lerp(relit, relit.maximum(photo * surroundings), mouth)


def _recolour(pictures: Tensor, settings: Consistency, dice: Dice) -> Tensor:
    """Grey film and a tone curve, alike for the photo and targets in (B, 1 + K, 3, S, S)."""
    grey = luminance(pictures.flatten(0, 1)).unflatten(0, pictures.shape[:2])
    pictures = torch.where(dice.chance(settings.grey_odds)[:, None], grey, pictures)
    photo, level = pictures[:, 0], face_level(pictures[:, 0])
    contrast = dice.uniform(*settings.contrast)
    contrast = torch.where(dice.chance(settings.contrast_odds), contrast, 1)
    exposure = level * dice.uniform(-0.5, 0.15).exp()
    curved = (exposure * (photo / level) ** contrast).clamp(max=1)
    ratios = (pictures[:, 1:] + _BLACK) / (photo[:, None] + _BLACK)
    targets = (curved[:, None] + _BLACK) * ratios ** contrast[:, None] - _BLACK
    return torch.cat([curved[:, None], targets.clamp(0, 2)], 1)


def _mirrored_at_random(batch: Batch, dice: Dice) -> Batch:
    """The student then learns the mean of the teacher and its mirror image, which errs less."""
    flip = dice.chance(0.5, ())
    right, rest = batch.lights.split([1, 3], 2)
    mirror = Batch(*(one.flip(-1) for one in batch))._replace(lights=torch.cat([-right, rest], 2))
    pairs = zip(mirror, batch, strict=True)
    return Batch(*(new.where(flip.view(-1, *[1] * (new.ndim - 1)), old) for new, old in pairs))


class ConsistencyBatches:
    def __init__(
        self, teacher: RelightNetwork, portraits: Tensor, people: People, recipe: Recipe, bf16: bool
    ) -> None:
        assert recipe.consistency
        self.teacher, self.people, self.recipe = teacher, people, recipe
        self._precision = torch.autocast(people.pictures.device.type, torch.bfloat16, bf16)
        self.settings, self.portraits = recipe.consistency, portraits.to(people.pictures.device)

    def _relit(self, photo: Tensor, encoding: Encoding, lights: Tensor) -> Tensor:
        with self._precision:
            maps = self.teacher.shade(encoding, lights)
        return apply_maps(photo, Maps(*(one.contiguous() for one in maps))).clamp(min=0)

    def _in_another_light(self, photo: Tensor, encoding: Encoding, dice: Dice) -> Tensor:
        position = dice.normal(1, (3,)) * dice.uniform(0, 0.7, (1,))
        position[:, 1] = 1
        relit = self._relit(photo, encoding, with_unit_irradiance(F.normalize(position)))
        share = dice.uniform(0.3, 0.9) * dice.chance(self.settings.other_light_odds)
        mixed = torch.lerp(camera.raised(photo, GAMMA), camera.raised(relit, GAMMA), share)
        return camera.raised(mixed, 1 / GAMMA)

    @torch.no_grad()
    def __call__(self) -> Batch:
        """Half of the portraits are rendered: their true pictures keep the shadows sharp."""
        count = self.recipe.schedule.batch
        real = self._real(Dice(count // 2, self.portraits.device))
        rendered = mix_batch(self.people, self.recipe, count - count // 2)
        return Batch(*map(torch.cat, zip(real, rendered, strict=True)))

    def _real(self, dice: Dice) -> Batch:
        schedule, size = self.recipe.schedule, self.recipe.network.size
        layers = self.portraits[dice.index(len(self.portraits))] / 255
        anyone = dice.index(self.people.count)[:, None]
        positions = self.people.positions[anyone, target_lights(self.people, schedule, dice)]
        layers, positions, frame = reframe(layers, positions, size, dice)
        layers = camera.defocus(layers, dice) * frame
        easy, alpha = layers[:, :3].clamp(max=1), layers[:, 3:4].clamp(max=1)
        mouth = layers[:, 4:].clamp(max=1)

        lights = with_unit_irradiance(positions)
        with self._precision:
            encoding = self.teacher.encode(easy.contiguous(memory_format=torch.channels_last))
        relit = (self._relit(easy, encoding, one) for one in lights.unbind(1))
        targets = torch.stack([_with_lit_teeth(one, easy, mouth) for one in relit], 1)
        hard = self._in_another_light(easy, encoding, dice)
        targets = targets * (face_level(hard) / face_level(easy))[:, None]
        pictures = _recolour(torch.cat([hard[:, None], targets], 1), self.settings, dice)

        photo = camera.sensor_noise(pictures[:, 0], dice).clamp(0, 1)
        mask = (4 * alpha).clamp(max=1) * photo_frame(size, dice, self.settings.close_up_odds)
        weight, brightness = loss_maps(photo, alpha, mask)
        weight = weight * (1 + _MOUTH_EMPHASIS * mouth)
        batch = Batch(photo, mask, lights, pictures[:, 1:], weight, brightness)
        return _mirrored_at_random(batch, dice)
