"""The estimator's test: each validation person in each environment."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from relight.estimation.environment import read_environments
from relight.evaluation.pairs import encoded
from relight.stage.dataset import Capture, Dataset
from relight.training.dice import Dice
from relight.training.estimation.scenes import Scenes, as_maps
from relight.training.pool import People

SKIN_GROUPS = 6
_CROP = 256
_CPU = torch.device("cpu")


class LitPerson(NamedTuple):
    name: str
    skin: int  # From 1, the lightest, to SKIN_GROUPS.
    gender: str
    place: str  # The subfolder that holds the environment, such as indoor.
    image: np.ndarray
    mask: np.ndarray
    radiance: np.ndarray


class LitPeople:
    def __init__(self, data: Path, environments: Path) -> None:
        found, dataset = read_environments(environments), Dataset.open(data)
        self._places = ["/".join(path.parent.relative_to(environments).parts) for path in found]
        self._maps = as_maps([environment.radiance for environment in found.values()])
        self._paths = dataset.people("validation")
        self._scenes = Scenes(People(dataset, "validation", _CROP, None, _CPU))

    def __len__(self) -> int:
        return len(self._paths) * len(self._maps)

    def __iter__(self) -> Iterator[LitPerson]:
        """Each map is turned so that its sun is one of the person's rendered lights."""
        for index, path in enumerate(self._paths):
            torch.manual_seed(int(path.stem))
            chosen = torch.full((len(self._maps),), index)
            maps = self._scenes.aligned(chosen, self._maps, Dice(len(chosen), _CPU))
            yield from self._lit(index, maps, self._places)

    def side_by_side(self, environments: int) -> list[list[LitPerson]]:
        """Rows of one person from each skin group, under one map with its sun at the right."""
        darkness = self._scenes.people.darkness
        wanted = (torch.arange(SKIN_GROUPS) + 0.5) / SKIN_GROUPS
        people = (darkness - wanted[:, None]).abs().argmin(1).unique()
        maps = self._maps[:: -(-len(self._maps) // environments)]
        maps = self._scenes.facing(maps, azimuth=50)
        order = people[darkness[people].argsort()].tolist()
        columns = [self._lit(index, maps, [""] * len(maps)) for index in order]
        return [list(row) for row in zip(*columns, strict=True)]

    def _lit(self, index: int, maps: Tensor, places: list[str]) -> Iterator[LitPerson]:
        scenes, chosen = self._scenes, torch.full((len(maps),), index)
        path, mask = self._paths[index], scenes.people.alphas[index, 0].numpy()
        traits = Capture.load(path).traits
        skin = int(float(traits["darkness"]) * SKIN_GROUPS) + 1
        gender = "male" if traits["male"] else "female"
        lit = scenes.picture(chosen, scenes.weights_for(chosen, maps), maps)
        pictures, radiances = (one.permute(0, 2, 3, 1).contiguous().numpy() for one in lit)
        for place, picture, radiance in zip(places, pictures, radiances, strict=True):
            yield LitPerson(path.stem, skin, gender, place, encoded(picture), mask, radiance)
