"""What a recipe trains, and on which batches: relighting, or estimating light."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import torch

from relight.errors import RecipeError
from relight.networks.checkpoint import (
    AnyNetwork,
    build_network,
    load_checkpoint,
    load_network,
    save_checkpoint,
)
from relight.networks.estimator import EstimatorNetwork
from relight.networks.network import RelightNetwork
from relight.training.batches import Batch, mix_batch
from relight.training.consistency import ConsistencyBatches
from relight.training.estimation.batches import LitBatch, RealPairs, mix_lit_batch
from relight.training.estimation.objective import EstimatorObjective
from relight.training.estimation.scenes import read_maps
from relight.training.losses import Objective
from relight.training.optimisers import start_near_identity
from relight.training.pool import People
from relight.training.recipe import Recipe
from relight.training.run_folder import STATE, TEACHER


@dataclass(frozen=True)
class Machine:
    """How a run uses its hardware. These may change when it resumes."""

    bf16: bool = False
    compile: bool = False
    gigabytes: float = 8.0
    save_seconds: float = 120.0


@dataclass(frozen=True)
class Sources:
    """What a run learns from."""

    data: Path
    start_from: str | None = None
    photos: Path | None = None
    environments: Path | None = None

    def for_consistency(self, *, resuming: bool) -> Path:
        if self.photos is None:
            raise RecipeError("a consistency recipe needs real portraits: pass --photos")
        if self.start_from is None and not resuming:
            raise RecipeError("a consistency recipe needs trained weights: pass --start-from")
        return self.photos


class Task(Protocol):
    @property
    def objective(self) -> Any:
        """A module that gives a batch's loss, and has `learners`, `terms` and `sheet`."""

    def mix(self, people: People) -> Any:
        """A batch of renders alone."""

    def batches(self, people: People, folder: Path) -> Callable[[], Any]:
        """What a run in `folder` trains on."""


class Relighting:
    def __init__(
        self, network: RelightNetwork, recipe: Recipe, sources: Sources, machine: Machine
    ) -> None:
        if sources.environments:
            raise RecipeError("--environments is for the estimator: this recipe uses the data's")
        self._recipe, self._sources, self._bf16 = recipe, sources, machine.bf16
        tuning = recipe.consistency or recipe.fine_tuning
        network.train(tuning is None)
        for level in range(tuning.frozen_levels if tuning else 0):
            network.encoder[level].requires_grad_(False)
            network.skips[level].requires_grad_(False)
        self.objective = Objective(network, recipe.losses, machine.compile)

    def mix(self, people: People) -> Batch:
        return mix_batch(people, self._recipe)

    def batches(self, people: People, folder: Path) -> Callable[[], Batch]:
        if self._recipe.consistency is None:
            return partial(self.mix, people)
        # Imported here, so that training on renders alone needs none of the photo pipeline.
        from relight.training.real_portraits import read_portraits

        resuming = (folder / STATE).exists()
        portraits = read_portraits(self._sources.for_consistency(resuming=resuming), people.size)
        if not resuming:  # The starting weights stay with the run, so it resumes with the same.
            save_checkpoint(self.objective.network, folder / TEACHER)
        teacher = load_checkpoint(folder / TEACHER).to(people.pictures.device)
        return ConsistencyBatches(teacher, portraits, people, self._recipe, self._bf16)


class Estimating:
    def __init__(
        self, network: EstimatorNetwork, recipe: Recipe, sources: Sources, device: torch.device
    ) -> None:
        assert recipe.estimation
        self._recipe, self._sources = recipe, sources
        self._environments = read_maps(sources.environments).to(device)
        self.objective = EstimatorObjective(network, recipe.estimation, device)

    def mix(self, people: People) -> LitBatch:
        return mix_lit_batch(people, self._recipe, self._environments)

    def batches(self, people: People, folder: Path) -> Callable[[], LitBatch]:
        if not self.objective.weights.consistency:
            return partial(self.mix, people)
        from relight.training.estimation.clips import read_clips

        photos = self._sources.for_consistency(resuming=(folder / STATE).exists())
        real = RealPairs(read_clips(photos, people.size), self._recipe, people.pictures.device)
        return lambda: self.mix(people)._replace(real=real())


def _starting_network(recipe: Recipe, start_from: str | None) -> AnyNetwork:
    torch.manual_seed(recipe.seed)
    network = build_network(recipe.network)
    if start_from is None:
        start_near_identity(network)
        return network
    trained = load_network(start_from)
    resized = {} if recipe.estimation else {"size": recipe.network.size}
    if trained.config.model_copy(update=resized) != recipe.network:
        raise RecipeError(f"{start_from} is not the network that the recipe describes")
    network.load_state_dict(trained.state_dict())
    return network


def build_task(recipe: Recipe, sources: Sources, device: torch.device, machine: Machine) -> Task:
    network = _starting_network(recipe, sources.start_from)
    if isinstance(network, EstimatorNetwork):
        return Estimating(network, recipe, sources, device)
    return Relighting(network, recipe, sources, machine)
