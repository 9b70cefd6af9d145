"""Mixes training examples from the light stage's one-light pictures."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from relight.contract import GAMMA
from relight.networks.lighting import encoded_brightness
from relight.networks.network import face_level, luminance
from relight.training import camera
from relight.training.dice import Dice
from relight.training.framing import coordinates, imperfect_mask, photo_frame, reframe
from relight.training.pool import People
from relight.training.recipe import Augmentation, Recipe, Schedule
from relight.training.source_light import light_portraits

_PAPER_INTENSITIES = (0.3, 1.0)
_OFF_FACE_WEIGHT = 0.22
_BRIGHTEST_TARGET = 2.0


class Batch(NamedTuple):
    """B portraits, each with K target lights. Pictures are gamma-encoded."""

    photo: Tensor  # (B, 3, S, S), with a background
    mask: Tensor  # (B, 1, S, S), as a segmenter would give it
    lights: Tensor  # (B, K, 4)
    targets: Tensor  # (B, K, 3, S, S), not clipped
    weight: Tensor  # (B, 1, S, S), highest on the face and zero off the subject
    brightness: Tensor  # (B, 1, S, S), what errors are relative to


def target_lights(people: People, schedule: Schedule, dice: Dice) -> Tensor:
    """(B, K) indices. Lights are stored from front to rim, and users ask for the front more."""
    rarity = torch.linspace(1, 2.5, people.points, device=dice.device)
    order = (dice.uniform(0, 1, (people.points,)) * rarity).argsort(1)
    return order[:, : schedule.lights_per_portrait]


def with_unit_irradiance(positions: Tensor) -> Tensor:
    """Appends the intensity that every render has: the squared distance."""
    return torch.cat([positions, positions.square().sum(-1, keepdim=True)], -1)


def loss_maps(picture: Tensor, alpha: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """A batch's `weight` and `brightness`."""
    from_centre = coordinates(picture.shape[2], picture.device).square().sum(0).sqrt()
    on_face = ((0.6 - from_centre) / 0.22).clamp(0, 1)
    on_subject = (5 * alpha - 4).clamp(min=0) * (4 * mask).clamp(max=1)
    # Dark skin must count as much as light skin, and a white shirt no more than a face.
    nearby = F.avg_pool2d(F.pad(picture.amax(1, keepdim=True), (2, 2, 2, 2)), 5, 1)
    weight = on_subject * (_OFF_FACE_WEIGHT + (1 - _OFF_FACE_WEIGHT) * on_face)
    return weight, nearby.maximum(face_level(picture))


def _face_colour(picture: Tensor) -> Tensor:
    """(B, 3, 1, 1), weighted toward the lit side as `face_level` is."""
    start, stop = picture.shape[2] * 3 // 8, picture.shape[2] * 5 // 8
    face = picture[:, :, start:stop, start:stop] + 1e-3
    weight = luminance(face)
    return (face * weight).sum((2, 3), keepdim=True) / weight.sum((2, 3), keepdim=True)


def _scene(people: People, recipe: Recipe, dice: Dice) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The source, flat and target pictures (B, 2 + K, 3, S, S), alpha, the frame and the lights."""
    chosen = people.draw(dice)
    lights = target_lights(people, recipe.schedule, dice)
    source, flat = light_portraits(people, chosen, dice)
    targets = people.encoded(chosen, lights)
    frontal = people.encoded(chosen, torch.zeros_like(chosen)[:, None])[:, 0]
    # Skin and light colour cannot be told apart, so a white frontal light keeps the face's look.
    source, flat = camera.raised(source, 1 / GAMMA), camera.raised(flat, 1 / GAMMA)
    source = source * _face_colour(frontal) / _face_colour(source)

    layers = torch.cat([source, flat, targets.flatten(1, 2), people.alphas[chosen] / 255], 1)
    positions = people.positions[chosen[:, None], lights]
    layers, positions, frame = reframe(layers, positions, recipe.network.size, dice)
    if recipe.augmentation.camera_faults:
        layers = camera.defocus(layers, dice)
    return layers[:, :-1].unflatten(1, (-1, 3)), layers[:, -1:].clamp(max=1), frame, positions


def expose(pictures: Tensor, alpha: Tensor, settings: Augmentation, dice: Dice) -> Tensor:
    """One exposure and contrast for (B, K, 3, S, S). The first picture also gets a backdrop."""
    size = alpha.shape[2]
    mottling = dice.field(1, 24, size) + dice.field(1, 96, size) + 0.3 * dice.field(3, 10, size)
    natural = face_level(pictures[:, 0])
    dimmed = torch.where(dice.chance(0.15), dice.uniform(0.25, 0.7), 1)
    level = (0.8 * natural**0.55 * dice.normal(0.17).exp() * dimmed).clamp(0.07, 0.86)
    pictures = (
        pictures * (level / natural * (mottling * 0.05 * dice.uniform(0, 1) ** 2).exp())[:, None]
    )

    backdrop = (
        dice.uniform(0, 1)
        + dice.normal(0.08, (3, 1, 1))
        + dice.uniform(0, 0.2) * dice.field(1, 12, size)
    )
    behind = camera.raised(backdrop.clamp(0, 1), GAMMA) * (1 - alpha)
    pictures[:, 0] = camera.raised(camera.raised(pictures[:, 0], GAMMA) + behind, 1 / GAMMA)
    return camera.contrast(pictures, level, settings, dice)


def _photograph(
    pictures: Tensor, alpha: Tensor, settings: Augmentation, dice: Dice
) -> tuple[Tensor, Tensor, Tensor]:
    """The photo, the flat picture and the targets, as one imperfect camera would take them."""
    pictures = expose(camera.colour_response(pictures, settings, dice), alpha, settings, dice)
    photo, flat = camera.shoulder(pictures[:, :2], dice).unbind(1)
    # The targets keep what the shoulder did to the person's colours, and their own headroom.
    targets = pictures[:, 2:] * ((flat + 0.01) / (pictures[:, 1] + 0.01))[:, None]
    return camera.stored(photo, dice), flat, targets.clamp(max=_BRIGHTEST_TARGET)


@torch.no_grad()
def mix_batch(people: People, recipe: Recipe, count: int | None = None) -> Batch:
    dice = Dice(count or recipe.schedule.batch, people.pictures.device)
    size, settings = recipe.network.size, recipe.augmentation
    pictures, alpha, frame, positions = _scene(people, recipe, dice)
    if settings.camera_faults:
        photo, flat, targets = _photograph(pictures, alpha, settings, dice)
        mask = imperfect_mask(alpha, dice) * frame * photo_frame(size, dice, settings.close_up_odds)
    else:
        photo, flat, targets, mask = pictures[:, 0], pictures[:, 1], pictures[:, 2:], alpha * frame
    photo = (camera.jitter(photo, settings, dice) * 255).round() / 255

    lights = with_unit_irradiance(positions)
    if recipe.network.head == "rgb":
        lights[..., 3] = dice.uniform(*_PAPER_INTENSITIES, (lights.shape[1],))
        targets = targets * encoded_brightness(lights.flatten(0, 1)).unflatten(0, lights.shape[:2])

    return Batch(photo, mask, lights, targets.contiguous(), *loss_maps(flat, alpha, mask))
