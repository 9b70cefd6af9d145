"""A run's folder: the state that resumes it, and its latest weights."""

import pickle
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, cast

import torch
from torch import nn
from torch.optim import Optimizer

from relight.errors import CheckpointError, RecipeError
from relight.networks.checkpoint import AnyNetwork, save_checkpoint
from relight.training.recipe import Recipe
from runtimes.atomic import atomic_file

FORMAT_VERSION = 1
STATE = "state.pt"
WEIGHTS = "model.safetensors"
TEACHER = "teacher.safetensors"


@dataclass
class Clock:
    step: int = 0
    seconds: float = 0.0

    def progress(self, recipe: Recipe) -> float:
        minutes = recipe.schedule.minutes or float("inf")
        return max(self.step / recipe.schedule.steps, self.seconds / 60 / minutes)


def _identity(recipe: Recipe) -> dict[str, Any]:
    """A run may be lengthened or shortened, but is otherwise one recipe throughout."""
    return recipe.model_dump(mode="json", exclude={"schedule": {"steps", "minutes"}})


@dataclass
class RunState:
    folder: Path
    recipe: Recipe
    learners: nn.ModuleDict
    optimisers: list[Optimizer]
    clock: Clock

    def save(self) -> None:
        state = {
            "format_version": FORMAT_VERSION,
            "recipe": _identity(self.recipe),
            "weights": self.learners.state_dict(),
            "optimisers": [optimiser.state_dict() for optimiser in self.optimisers],
            "clock": asdict(self.clock),
        }
        with atomic_file(self.folder / STATE) as partial, partial.open("wb") as file:
            torch.save(state, file)
        save_checkpoint(cast(AnyNetwork, self.learners["network"]), self.folder / WEIGHTS)

    def resume(self) -> None:
        path = self.folder / STATE
        if not path.exists():
            if (self.folder / WEIGHTS).exists():
                raise CheckpointError(
                    f"{self.folder} holds weights but no {STATE}, and a new run would replace "
                    "them: choose another --out, and pass them to --start-from"
                )
            return
        try:
            state = torch.load(path, "cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError) as error:
            raise CheckpointError(f"{path} is not a whole training state") from error
        if state["format_version"] > FORMAT_VERSION:
            raise CheckpointError(f"{path} comes from a newer release: upgrade relight")
        # Read as a recipe, so that a key which the state lacks takes its default.
        stored = state["recipe"] | {"schedule": state["recipe"]["schedule"] | {"steps": 1}}
        if _identity(Recipe.model_validate(stored)) != _identity(self.recipe):
            raise RecipeError(f"{self.folder} holds a run of another recipe: choose another --out")
        self.learners.load_state_dict(state["weights"])
        for optimiser, saved in zip(self.optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        self.clock = Clock(**state["clock"])
