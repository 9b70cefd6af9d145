"""The layers that can compute in int8, and the tensors that they then round."""

import operator
from dataclasses import dataclass

from torch import fx, nn

from calibration.graph import after_activation, module_of, multiply_adds, tensor_shapes

_ALWAYS_FLOAT = "head"  # Its error reaches the picture unfiltered, and it costs next to nothing.


@dataclass(frozen=True)
class Layer:
    """A convolution, with the activation and the residual sum that backends fuse into it."""

    name: str
    """Its module's path, as in the checkpoint."""
    node: str
    share: float
    """Of the network's multiply-adds, counting attention's and the light's."""
    reads: tuple[tuple[str, str], ...]
    """(reader, tensor) for each input, as node names."""
    writes: tuple[str, ...]

    @property
    def tensors(self) -> set[str]:
        return {tensor for _, tensor in self.reads} | set(self.writes)


def convolutions(graph: fx.GraphModule) -> list[fx.Node]:
    return [node for node in graph.graph.nodes if isinstance(module_of(node), nn.Conv2d)]


def quantisable_layers(graph: fx.GraphModule, size: int) -> list[Layer]:
    shapes = tensor_shapes(graph, size)
    total = sum(multiply_adds(node, shapes) for node in graph.graph.nodes)
    return [
        _layer(node, multiply_adds(node, shapes) / total)
        for node in convolutions(graph)
        if node.target != _ALWAYS_FLOAT
    ]


def pooled_tensors(graph: fx.GraphModule) -> dict[str, str]:
    """Each pooled tensor and its source. An int8 pooling op has one range for both."""
    pools = (node for node in graph.graph.nodes if isinstance(module_of(node), nn.AvgPool2d))
    return {node.name: node.all_input_nodes[0].name for node in pools}


def _residual_sum(node: fx.Node) -> fx.Node | None:
    """The sum that ends a ResNet block, if `node` is the block's last convolution."""
    user = next(iter(node.users))
    ends_block = user.target is operator.add and user.args[0] is node
    return user if ends_block and after_activation(user) is not user else None


def _layer(node: fx.Node, share: float) -> Layer:
    reads, writes = [(node.name, node.all_input_nodes[0].name)], [after_activation(node).name]
    if total := _residual_sum(node):
        reads.append((total.name, total.all_input_nodes[1].name))
        writes.append(after_activation(total).name)
    return Layer(str(node.target), node.name, share, tuple(reads), tuple(writes))
