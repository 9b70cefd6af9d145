"""Replays a training step as one CUDA graph: its thousands of small kernels outrun Python."""

from collections.abc import Callable

import torch
from torch import Tensor

_WARM_UP_STEPS = 3


def as_cuda_graph(step: Callable[[], Tensor]) -> Callable[[], Tensor]:
    """`step` runs a few times first. Whatever it reads must change only in place."""
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(_WARM_UP_STEPS):
            step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        result = step()

    def replay() -> Tensor:
        graph.replay()
        return result

    return replay
