"""What a bundle is judged against: its checkpoint, in plain PyTorch and fp32."""

from pathlib import Path

import torch

from calibration.faces import Face
from export.parity.cases import Case, exposure_cases, portrait_cases, probe_cases
from relight.networks.checkpoint import load_network
from relight.networks.network import Maps, RelightNetwork, apply_maps
from relight.weights import checkpoint_path
from runtimes.bundle import sha256
from runtimes.runner import Array, Tensors


class Reference:
    def __init__(self, model: str | Path, size: int | None, faces: list[Face]) -> None:
        checkpoint = checkpoint_path(model)
        self.name = checkpoint.stem
        self.checkpoint_sha256 = sha256(checkpoint)
        self.network = load_network(checkpoint).requires_grad_(False)
        self.size = size or self.network.config.size
        self.faces = faces
        self._relights = isinstance(self.network, RelightNetwork)
        probes = probe_cases(self.size, "key" if self._relights else None)
        self.cases = self.portraits(faces) + probes
        self._kept: dict[Case, Tensors] = {}

    def portraits(self, faces: list[Face]) -> list[Case]:
        return (portrait_cases if self._relights else exposure_cases)(faces, self.size)

    def outputs(self, case: Case) -> Tensors:
        """The relit crop is large and cheap, so only the maps are kept."""
        if case not in self._kept:
            result = self.network(*map(torch.from_numpy, case.inputs.values()))
            names, values = (
                (Maps._fields, result) if self._relights else (["environment"], [result])
            )
            self._kept[case] = {name: it.numpy() for name, it in zip(names, values, strict=False)}
        kept = self._kept[case]
        return {**kept, "relit": relit_by_maps(case.inputs | kept)} if self._relights else kept


def relit_by_maps(tensors: Tensors) -> Array:
    image, *maps = (torch.tensor(tensors[name]) for name in ("image", *Maps._fields))
    return apply_maps(image, Maps(*maps)).numpy()
