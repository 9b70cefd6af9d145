"""The paper's perceptual features: the first fully connected layer of a VGG."""

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor, nn

HUB_MODEL = "timm/vgg16.tv_in1k"
_STAGES = ((64, 64), (128, 128), (256, 256, 256), (512, 512, 512), (512, 512, 512))
_INPUT_SIZE = 224
_IMAGENET = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))


class VggFeatures(nn.Module):
    """VGG-16, frozen. Layer names follow the published weights."""

    statistics: Tensor

    def __init__(self, stages: tuple[tuple[int, ...], ...] = _STAGES, outputs: int = 4096) -> None:
        super().__init__()
        self.features, channels = nn.Sequential(), 3
        for stage in stages:
            for width in stage:
                self.features.extend([nn.Conv2d(channels, width, 3, padding=1), nn.ReLU()])
                channels = width
            self.features.append(nn.MaxPool2d(2))
        self.pre_logits = nn.ModuleDict({"fc1": nn.Conv2d(channels, outputs, 7)})
        self.register_buffer("statistics", torch.tensor(_IMAGENET)[..., None, None], False)
        self.requires_grad_(False)

    @classmethod
    def pretrained(cls) -> "VggFeatures":
        from huggingface_hub import hf_hub_download

        vgg, published = cls(), load_file(hf_hub_download(HUB_MODEL, "model.safetensors"))
        vgg.load_state_dict({name: published[name] for name in vgg.state_dict()})
        return vgg

    def forward(self, pictures: Tensor) -> Tensor:
        resized = F.interpolate(pictures, _INPUT_SIZE, mode="bilinear", antialias=True)
        return self.pre_logits["fc1"](F.max_pool2d(self.stages(resized)[-1], 2)).flatten(1)

    def stages(self, pictures: Tensor) -> list[Tensor]:
        """The activations before each pooling, for pictures in [0, 1]."""
        mean, deviation = self.statistics
        features, activations = (pictures - mean) / deviation, []
        for layer in self.features:
            if isinstance(layer, nn.MaxPool2d):
                activations.append(features)
            features = layer(features)
        return activations
