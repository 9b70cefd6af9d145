"""What a bundle is judged against: its checkpoint, in plain PyTorch and fp32."""

from pathlib import Path

import torch

from calibration.faces import Face
from export.parity.cases import Case, portrait_cases, probe_cases
from relight.networks.checkpoint import load_checkpoint
from relight.networks.network import Maps, apply_maps
from relight.weights import checkpoint_path
from runtimes.bundle import sha256
from runtimes.runner import Array, Tensors


class Reference:
    def __init__(self, model: str | Path, size: int | None, faces: list[Face]) -> None:
        checkpoint = checkpoint_path(model)
        self.name = checkpoint.stem
        self.checkpoint_sha256 = sha256(checkpoint)
        self.network = load_checkpoint(checkpoint).requires_grad_(False)
        self.size = size or self.network.config.size
        self.faces = faces
        self.cases = portrait_cases(faces, self.size) + probe_cases(self.size)
        self._maps: dict[Case, Tensors] = {}

    def outputs(self, case: Case) -> Tensors:
        inputs = case.inputs
        if case not in self._maps:
            gain, offset, _ = self.network(*map(torch.from_numpy, inputs.values()))
            self._maps[case] = {"gain": gain.numpy(), "offset": offset.numpy()}
        return {**self._maps[case], "relit": relit_by_maps(inputs | self._maps[case])}


def relit_by_maps(tensors: Tensors) -> Array:
    image, *maps = (torch.tensor(tensors[name]) for name in ("image", *Maps._fields))
    return apply_maps(image, Maps(*maps)).numpy()
