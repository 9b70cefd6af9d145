"""What a camera and a file format do to a picture. Pictures are gamma-encoded, (B, C, S, S)."""

import torch
import torch.nn.functional as F
from torch import Tensor

from relight.networks.network import luminance
from relight.training.dice import Dice
from relight.training.recipe import Augmentation

_BLOCK = 8


def raised(pictures: Tensor, power: Tensor | float) -> Tensor:
    """`pictures ** power`, several times as fast on a CPU. The logarithm of zero is slow too."""
    return (pictures + 1e-9).log2_().mul_(power).exp2_()


def colour_response(pictures: Tensor, settings: Augmentation, dice: Dice) -> Tensor:
    """White balance, saturation and grey film, alike for all of (B, K, 3, S, S)."""
    warmth = torch.linspace(1, -1, 3, device=dice.device)[:, None, None]
    cast = dice.normal(0.06) * warmth + dice.normal(0.02, (3, 1, 1))
    pictures = pictures * (cast * (1 + 1.5 * dice.chance(0.15))).exp()[:, None]
    film = dice.normal(0.5, (1, 3, 1, 1)).softmax(2)
    grey = (pictures * film).sum(2, keepdim=True)
    saturation = dice.uniform(*settings.saturation) * dice.chance(1 - settings.grey_odds)
    return torch.lerp(grey, pictures, saturation[:, None]).clamp_(min=0)


def defocus(pictures: Tensor, dice: Dice) -> Tensor:
    """Small faces, soft lenses and sharpening."""
    size = pictures.shape[2]
    small = F.interpolate(pictures, min(size, 128), mode="bilinear", antialias=size > 256)
    soft = F.interpolate(small, size, mode="bilinear")
    amount = dice.uniform(-0.4, 1.5).clamp(max=1) * dice.chance(0.5)
    return torch.lerp(pictures, soft, amount).clamp_(min=0)


def contrast(pictures: Tensor, level: Tensor, settings: Augmentation, dice: Dice) -> Tensor:
    """About the face's level, alike for all of (B, K, 3, S, S). The harshest undoes the gamma."""
    harsh = dice.uniform(0, 0.85) * dice.chance(settings.harsh_contrast_odds)
    power = (dice.normal(0.1) + harsh).exp()[:, None]
    return raised(pictures, power).mul_(level[:, None] ** (1 - power))


def shoulder(pictures: Tensor, dice: Dice) -> Tensor:
    """Compresses highlights toward 1, alike for all of (B, K, 3, S, S)."""
    knee = dice.uniform(0.6, 0.99)[:, None]
    compressed = knee + (1 - knee) * torch.tanh((pictures - knee) / (1 - knee))
    return torch.where(pictures > knee, compressed, pictures)


def jitter(photo: Tensor, settings: Augmentation, dice: Dice) -> Tensor:
    """The paper's brightness and contrast jitter, then either its colour or luminance jitter."""
    reach, spread = settings.jitter_levels / 255, settings.jitter_contrast
    photo = photo * dice.uniform(1 - spread, 1 + spread) + dice.uniform(-reach, reach)
    colour, lightness = dice.uniform(-reach, reach, (3, 1, 1)), dice.uniform(-reach, reach)
    return (
        photo + torch.where(dice.chance(0.5 * settings.jitter_colour), colour, lightness)
    ).clamp(0, 1)


def sensor_noise(photo: Tensor, dice: Dice) -> Tensor:
    size = photo.shape[2]
    fine = dice.normal(1, (1, size, size)) + dice.normal(0.4, (3, size, size))
    clumped = F.interpolate(dice.normal(0.7, (3, size // 2, size // 2)), size, mode="bilinear")
    return photo + torch.lerp(fine, clumped, dice.uniform(0, 1)) * 0.03 * dice.uniform(0, 1) ** 3


def jpeg(photo: Tensor, dice: Dice) -> Tensor:
    """Quantises 8x8 cosine coefficients, colour more coarsely than brightness."""
    batch, _, size, _ = photo.shape
    order = torch.arange(_BLOCK, device=photo.device)
    cosines = F.normalize(torch.cos((order + 0.5) * order[:, None] * torch.pi / _BLOCK), dim=1)
    transform = torch.kron(cosines, cosines)
    grey = luminance(photo)
    blocks = F.pixel_unshuffle(torch.cat([grey, photo - grey], 1), _BLOCK)
    blocks = blocks.reshape(batch, 4, _BLOCK**2, -1)
    coarseness = 0.12 * dice.uniform(0, 1) ** 2 + 1e-4
    steps = coarseness * (0.35 + (order + order[:, None]).reshape(-1, 1) / 6)
    steps = torch.cat([steps, (1.3 * steps).expand(-1, 3, -1, -1)], 1)
    blocks = transform.T @ ((transform @ blocks / steps).round() * steps)
    planes = F.pixel_shuffle(blocks.reshape(batch, -1, size // _BLOCK, size // _BLOCK), _BLOCK)
    return planes[:, :1] + planes[:, 1:]


def stored(photo: Tensor, dice: Dice) -> Tensor:
    return jpeg(sensor_noise(photo, dice), dice)
