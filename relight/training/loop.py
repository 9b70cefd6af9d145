"""The training loop."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import broadcast_object_list
from rich.progress import Progress

from relight.errors import RecipeError
from relight.networks.checkpoint import load_checkpoint, save_checkpoint
from relight.networks.network import RelightNetwork
from relight.stage.dataset import Dataset
from relight.training.batches import Batch, mix_batch
from relight.training.consistency import ConsistencyBatches
from relight.training.cuda_graph import as_cuda_graph
from relight.training.losses import Objective
from relight.training.monitor import Monitor
from relight.training.optimisers import build_optimisers, learning_rate, start_near_identity
from relight.training.pool import People
from relight.training.recipe import Recipe
from relight.training.run_folder import STATE, TEACHER, Clock, RunState

_LOG_EVERY = 25
_VALIDATION_GIGABYTES = 1.0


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


def _teacher(folder: Path, start_from: str | None) -> RelightNetwork:
    """The starting weights, kept with the run so that it resumes with the same ones."""
    if not (folder / STATE).exists():
        if start_from is None:
            raise RecipeError("a consistency recipe needs trained weights: pass --start-from")
        save_checkpoint(load_checkpoint(start_from), folder / TEACHER)
    return load_checkpoint(folder / TEACHER)


def _starting_network(recipe: Recipe, start_from: str | None) -> RelightNetwork:
    torch.manual_seed(recipe.seed)
    network = RelightNetwork(recipe.network)
    if start_from is None:
        start_near_identity(network)
        return network
    trained = load_checkpoint(start_from)
    if trained.config.model_copy(update={"size": recipe.network.size}) != recipe.network:
        raise RecipeError(f"{start_from} is not the network that the recipe describes")
    network.load_state_dict(trained.state_dict())
    return network


class Trainer:
    def __init__(self, recipe: Recipe, sources: Sources, folder: Path, machine: Machine) -> None:
        self.recipe, self.machine = recipe, machine
        self.accelerator = Accelerator(mixed_precision="bf16" if machine.bf16 else "no")
        device, crop = self.accelerator.device, recipe.network.size
        torch.backends.cudnn.benchmark = True
        dataset = Dataset.open(sources.data)
        if recipe.schedule.lights_per_portrait > dataset.settings.lights:
            raise RecipeError(
                f"lights_per_portrait is more than the lights that {sources.data} has"
            )

        network = _starting_network(recipe, sources.start_from)
        network.train(recipe.consistency is None)  # Fine-tuning keeps the batch-norm statistics.
        for level in range(recipe.consistency.frozen_levels if recipe.consistency else 0):
            network.encoder[level].requires_grad_(False)
            network.skips[level].requires_grad_(False)
        self.objective = Objective(network, recipe.losses, machine.compile).to(device)
        self.objective.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        learners = self.objective.learners
        optimisers = build_optimisers(learners, recipe.schedule)
        self.state = RunState(folder, recipe, learners, optimisers, Clock())
        self.state.resume()
        self.prepared = self.accelerator.prepare(self.objective)
        self.people = People(dataset, "train", crop, machine.gigabytes, device)
        self._next_batch = self._batches(sources, folder)
        self.monitor = None
        if self.accelerator.is_main_process:
            unseen = People(dataset, "validation", crop, _VALIDATION_GIGABYTES, device)
            self.monitor = Monitor(folder, recipe, unseen, self.state.clock.step)

        replays = machine.compile and device.type == "cuda" and self.accelerator.num_processes == 1
        self.rate = torch.zeros((), device=device)  # Zero, so that a graph's warm-up moves nothing.
        for optimiser in self.state.optimisers:
            for group in optimiser.param_groups:
                group.update(lr=self.rate, capturable=replays)
        self._learn = as_cuda_graph(self._learn_from_batch) if replays else self._learn_from_batch

    def _batches(self, sources: Sources, folder: Path) -> Callable[[], Batch]:
        if self.recipe.consistency is None:
            return partial(mix_batch, self.people, self.recipe)
        if sources.photos is None:
            raise RecipeError("a consistency recipe needs real portraits: pass --photos")
        # Imported here, so that training on renders alone needs none of the photo pipeline.
        from relight.training.real_portraits import read_portraits

        teacher = _teacher(folder, sources.start_from).to(self.accelerator.device)
        portraits = read_portraits(sources.photos, self.people.size)
        return ConsistencyBatches(teacher, portraits, self.people, self.recipe)

    def _learn_from_batch(self) -> torch.Tensor:
        loss = self.prepared(self._next_batch())
        self.accelerator.backward(loss)
        for optimiser in self.state.optimisers:
            optimiser.step()
            optimiser.zero_grad()
        return loss.detach()

    def step(self, rate: float) -> torch.Tensor:
        self.people.refresh()
        self.rate.fill_(rate)
        keys = [self.recipe.seed, self.state.clock.step, self.accelerator.process_index]
        torch.manual_seed(np.random.SeedSequence(keys).generate_state(1)[0])
        loss = self._learn()
        self.state.clock.step += 1
        return loss

    def checkpoint(self, display: Progress) -> None:
        if self.monitor is None:
            return
        clock = self.state.clock
        loss = self.monitor.validate(self.objective, clock.step)
        if not math.isfinite(loss):
            raise RecipeError(f"the loss is not finite at step {clock.step}: lower learning_rate")
        self.state.save()
        display.print(
            f"step {clock.step}, {clock.seconds / 60:.1f} min, {len(self.people)} people in "
            f"memory, validation loss {loss:.4f}"
        )

    def run(self) -> None:
        clock, saved_at, last_tick = self.state.clock, time.monotonic(), None
        with self.people, Progress(disable=self.monitor is None) as display:
            bar = display.add_task("Training", total=1)
            # Every process follows the first one's clock, so that they stop together.
            while (progress := broadcast_object_list([clock.progress(self.recipe)])[0]) < 1:
                rate = learning_rate(self.recipe.schedule, progress)
                loss = self.step(rate)
                now = time.monotonic()
                clock.seconds += now - (last_tick or now)  # The first step may be compiling.
                last_tick = now
                display.update(bar, completed=progress)
                if self.monitor and clock.step % _LOG_EVERY == 1:
                    self.monitor.curves.add_scalar("train/total", loss.item(), clock.step)
                    self.monitor.curves.add_scalar("train/learning_rate", rate, clock.step)
                    display.update(bar, description=f"Step {clock.step}, loss {loss.item():.4f}")
                if now - saved_at > self.machine.save_seconds:
                    self.checkpoint(display)
                    saved_at = time.monotonic()
            display.update(bar, completed=1)
            self.checkpoint(display)
        if self.monitor:
            self.monitor.curves.close()
        self.accelerator.end_training()
