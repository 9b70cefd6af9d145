"""Shares the work on a large photo among threads, as many as OpenCV is set to use."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import cv2

from relight.pipeline.geometry import Window

_WORTH_THREADS = 3e6  # Pixels.
_MOST_THREADS = 4  # Each loads a face detector of its own.

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def for_each(
    work: Callable[[_Item], _Result], items: Iterable[_Item], photo: Window
) -> list[_Result]:
    threads = min(cv2.getNumThreads(), _MOST_THREADS)
    if threads < 2 or photo.area < _WORTH_THREADS:
        return list(map(work, items))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))
