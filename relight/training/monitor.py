"""Validation figures and sample sheets, for TensorBoard and as plain files."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch.utils.tensorboard import SummaryWriter

from relight.training.pool import People
from relight.training.tasks import Task
from runtimes.atomic import atomic_file

_VALIDATION_BATCHES = 4
_SHEET_ROWS = 8


def _tiled(rows: torch.Tensor) -> torch.Tensor:
    """(B, K, 3, S, S) to (H, W, 3) uint8."""
    sheet = rows[:_SHEET_ROWS].permute(0, 3, 1, 4, 2).flatten(2, 3).flatten(0, 1)
    return (sheet.clamp(0, 1) * 255).round().byte().cpu()


class Monitor:
    def __init__(self, folder: Path, task: Task, unseen: People, first_step: int) -> None:
        self._folder, self._objective = folder, task.objective
        torch.manual_seed(0)
        self._batches = [task.mix(unseen) for _ in range(_VALIDATION_BATCHES)]
        # Points that a killed run logged after its last checkpoint are dropped.
        self.curves = SummaryWriter(str(folder), purge_step=first_step + 1)

    @torch.no_grad()
    @torch.backends.cudnn.flags(enabled=True, benchmark=False)
    def validate(self, step: int) -> float:
        objective = self._objective
        modes = {module: module.training for module in objective.modules()}
        objective.eval()
        means = defaultdict[str, float](float)
        for batch in self._batches:
            for name, term in objective.terms(batch).items():
                means[name] += term.item() / len(self._batches)
        sheet = _tiled(objective.sheet(self._batches[0]))
        for module, mode in modes.items():
            module.training = mode
        for name, mean in means.items():
            self.curves.add_scalar(f"validation/{name}", mean, step)
        thumbnail = Image.fromarray(sheet.numpy())
        thumbnail.thumbnail((1600, 1600))
        self.curves.add_image("samples", np.asarray(thumbnail), step, dataformats="HWC")
        self.curves.flush()
        with atomic_file(self._folder / "samples.png") as partial:
            thumbnail.save(partial, compress_level=1)
        return means["total"]
