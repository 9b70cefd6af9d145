"""Renders the people that a data set still lacks, on several processes."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from multiprocessing import get_context

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from relight.stage.dataset import Capture, Dataset, Settings, encode_picture
from relight.stage.library import Library
from relight.stage.person import Person, build_person
from relight.stage.renderer import Renderer
from relight.stage.rig import PANEL_RADIUS, POINT_RADIUS, panel_lights, point_lights
from relight.stage.traits import Traits, draw_traits

_job: tuple[Library, Dataset]


def draw_person(
    index: int, library: Library, seed: int, bare_share: float = 0
) -> tuple[Traits, Person, np.random.Generator]:
    """Depends on its arguments alone, so any process or machine can render any person."""
    rng = np.random.default_rng([seed, index])
    traits = draw_traits(index, rng, bare_share)
    return traits, build_person(traits, library, rng), rng


def capture_person(index: int, library: Library, settings: Settings) -> Capture:
    traits, person, rng = draw_person(index, library, settings.seed, settings.bare_shoulders)
    renderer = Renderer(person, settings.size, rng)
    points, panels = point_lights(settings.lights, rng), panel_lights(rng)
    lights = [(at, POINT_RADIUS) for at in points] + [(at, PANEL_RADIUS) for at in panels]
    pictures, whites = zip(
        *(encode_picture(renderer.render(*light)) for light in lights), strict=True
    )
    return Capture(
        pictures=np.stack(pictures),
        whites=np.array(whites, np.float32),
        alpha=(renderer.alpha() * 255).round().astype(np.uint8),
        positions=np.concatenate([points, panels]),
        traits=asdict(traits),
    )


def _start_worker(library: Library, dataset: Dataset) -> None:
    global _job
    _job = library, dataset
    cv2.setNumThreads(1)
    threadpool_limits(1)


def _render(index: int) -> int:
    library, dataset = _job
    capture_person(index, library, dataset.settings).save(dataset.path(index))
    return index


def render_people(
    people: list[int], library: Library, dataset: Dataset, workers: int
) -> Iterator[int]:
    """Yields each person once their file is whole."""
    start = (library, dataset)
    with ProcessPoolExecutor(workers, get_context("spawn"), _start_worker, start) as pool:
        yield from pool.map(_render, people)
