"""The paper's four measures, and two of ours. Pictures are uint8 RGB; lower is better."""

from importlib.metadata import distribution

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from skimage.metrics import structural_similarity

from relight.training.perceptual import VggFeatures

_EDGE_STEP = 0.5  # The change in log brightness across a hundredth of the picture.


class Lpips:
    """Zhang et al. 2018, with VGG-16 and the published linear heads."""

    def __init__(self) -> None:
        self._vgg = VggFeatures.pretrained()
        # The libraries' own LPIPS classes need torchvision, so only the heads' file is used.
        heads = "torchmetrics/functional/image/lpips_models/vgg.pth"
        path = str(distribution("torchmetrics").locate_file(heads))
        self._heads = [
            head for _, head in sorted(torch.load(path, "cpu", weights_only=True).items())
        ]

    @torch.no_grad()
    def __call__(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The distance at each pixel."""
        pictures = torch.from_numpy(np.stack([first, second])).permute(0, 3, 1, 2) / 255
        total = torch.zeros(first.shape[:2])
        for features, head in zip(self._vgg.stages(pictures), self._heads, strict=True):
            one, other = F.normalize(features, dim=1).chunk(2)
            distance = F.conv2d((one - other) ** 2, head)
            total += F.interpolate(distance, first.shape[:2], mode="bilinear")[0, 0]
        return total.numpy()


def _unit(picture: np.ndarray) -> np.ndarray:
    return picture.astype(np.float32) / 255


def shadow_edges(image: np.ndarray, target: np.ndarray) -> np.ndarray:
    """A band around the places where the true change of light is steep."""
    reach = max(image.shape[:2]) / 100
    before, after = (
        cv2.GaussianBlur(_unit(picture).mean(2), (0, 0), reach / 3) + 0.05
        for picture in (image, target)
    )
    steep = np.hypot(*np.gradient(np.log(after / before))) * reach > _EDGE_STEP
    return cv2.dilate(steep.view(np.uint8), np.ones((round(reach) | 1,) * 2, np.uint8)) > 0


def measure(
    relit: np.ndarray,
    target: np.ndarray,
    regions: dict[str, np.ndarray],
    edges: np.ndarray,
    lpips: Lpips | None,
) -> dict[str, dict[str, float]]:
    """Each measure over each region."""
    ours, truth = _unit(relit), _unit(target)
    hue, true_hue = (cv2.cvtColor(one, cv2.COLOR_RGB2HSV)[..., 0] / 360 for one in (ours, truth))
    _, similarity = structural_similarity(ours, truth, data_range=1, channel_axis=2, full=True)
    errors = {
        "mse": np.square(ours - truth).mean(2),
        "hue_mse": np.square((hue - true_hue + 0.5) % 1 - 0.5),  # Hue is an angle.
        "dssim": (1 - similarity.mean(2)) / 2,
    }
    if lpips:
        errors["lpips"] = lpips(relit, target)
    figures = {}
    for name, region in regions.items():
        means = {measure: float(error[region].mean()) for measure, error in errors.items()}
        means["brightness"] = float(truth[region].mean())
        if (edges & region).any():
            means["shadow_edge_mse"] = float(errors["mse"][edges & region].mean())
        figures[name] = means
    return figures
