"""The training loop."""

import math
import time
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import broadcast_object_list
from rich.progress import Progress

from relight.errors import RecipeError
from relight.stage.dataset import Dataset
from relight.training.cuda_graph import as_cuda_graph
from relight.training.monitor import Monitor
from relight.training.optimisers import build_optimisers, learning_rate
from relight.training.pool import People
from relight.training.recipe import Recipe
from relight.training.run_folder import Clock, RunState
from relight.training.tasks import Machine, Sources, build_task

_LOG_EVERY = 25
_VALIDATION_GIGABYTES = 1.0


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

        task = build_task(recipe, sources, device, machine)
        self.objective = task.objective.to(device)
        self.objective.to(memory_format=torch.channels_last)
        learners = self.objective.learners
        optimisers = build_optimisers(learners, recipe.schedule)
        self.state = RunState(folder, recipe, learners, optimisers, Clock())
        self.state.resume()
        self.prepared = self.accelerator.prepare(self.objective)
        self.people = People(dataset, "train", crop, machine.gigabytes, device)
        self._next_batch = task.batches(self.people, folder)
        self.monitor = None
        if self.accelerator.is_main_process:
            unseen = People(dataset, "validation", crop, _VALIDATION_GIGABYTES, device)
            self.monitor = Monitor(folder, task, unseen, self.state.clock.step)

        replays = machine.compile and device.type == "cuda" and self.accelerator.num_processes == 1
        self.rate = torch.zeros((), device=device)  # Zero, so that a graph's warm-up moves nothing.
        for optimiser in self.state.optimisers:
            for group in optimiser.param_groups:
                group.update(lr=self.rate, capturable=replays)
        self._learn = as_cuda_graph(self._learn_from_batch) if replays else self._learn_from_batch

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
        loss = self.monitor.validate(clock.step)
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
