"""The tuned network as one fx graph, which calibration reads and every exporter starts from."""

import copy
import operator
from collections.abc import Callable, Sequence
from typing import Any, cast

import torch
from torch import Tensor, fx, nn

from calibration.tuned import TunedEstimator, TunedNetwork
from relight.networks.checkpoint import AnyNetwork
from relight.networks.network import RelightNetwork, apply_maps

Visitor = Callable[[fx.Node, Tensor], Tensor]
"""Sees each tensor as it is computed, and returns the one to go on with."""

_ACTIVATIONS = (nn.functional.relu, nn.functional.relu6)


class _EveryOutput(TunedNetwork):
    def forward(self, image: Tensor, light: Tensor) -> dict[str, Tensor]:  # type: ignore[override]
        encoding = self.encode(image)
        maps = self.shade(encoding, light)
        return {**encoding._asdict(), **maps._asdict(), "relit": apply_maps(image, maps)}


class _CpuTracer(fx.Tracer):
    def to_bool(self, obj: fx.Proxy) -> bool:
        """Some branches only speed training up, so export takes the other side."""
        asked = obj.node.args[1] if obj.node.target is getattr else None
        return False if asked in ("is_cuda", "requires_grad") else super().to_bool(obj)


def trace(network: AnyNetwork, size: int) -> fx.GraphModule:
    """To every output by name: the encoding, the maps and the relit crop, or the environment."""
    tuned = (
        _EveryOutput(network, size)
        if isinstance(network, RelightNetwork)
        else TunedEstimator(network)
    )
    graph = fx.GraphModule(tuned, _CpuTracer().trace(tuned))
    for node in graph.graph.nodes:
        if isinstance(module_of(node), nn.Identity):
            node.replace_all_uses_with(node.args[0])
    graph.graph.eliminate_dead_code()
    graph.recompile()
    return graph.eval()


def extract(graph: fx.GraphModule, inputs: Sequence[str], outputs: Sequence[str]) -> fx.GraphModule:
    """The part of a traced network between some of its named tensors."""
    named = {node.name: node for node in graph.graph.find_nodes(op="placeholder")}
    named |= cast(dict[str, fx.Node], graph.graph.output_node().args[0])
    part = fx.Graph()
    copies = {named[name]: part.placeholder(name) for name in inputs}
    needed, pending = set(), [named[name] for name in outputs]
    while pending:
        node = pending.pop()
        if node not in needed and node not in copies:
            needed.add(node)
            pending += node.all_input_nodes
    for node in graph.graph.nodes:
        if node in needed:
            copies[node] = part.node_copy(node, copies.__getitem__)
    part.output(tuple(copies[named[name]] for name in outputs))
    return fx.GraphModule(graph, part).eval()


def clone(graph: fx.GraphModule) -> fx.GraphModule:
    """A copy with the same node names."""
    copied = copy.deepcopy(graph)
    for node, original in zip(copied.graph.nodes, graph.graph.nodes, strict=True):
        node.name = original.name
    return copied


def module_of(node: fx.Node) -> nn.Module | None:
    if node.op != "call_module" or node.graph.owning_module is None:
        return None
    return node.graph.owning_module.get_submodule(str(node.target))


def is_activation(node: fx.Node) -> bool:
    return node.target in _ACTIVATIONS or isinstance(module_of(node), nn.ReLU)


def after_activation(node: fx.Node) -> fx.Node:
    """The ReLU that backends fuse into `node`, or else the node itself."""
    user, *others = node.users
    return user if is_activation(user) and not others else node


def multiply_adds(node: fx.Node, shapes: dict[str, torch.Size]) -> int:
    module = module_of(node)
    if isinstance(module, nn.Conv2d | nn.Linear):
        return shapes[node.name].numel() * module.weight[0].numel()
    if node.target in (operator.matmul, nn.functional.linear):
        return shapes[node.name].numel() * shapes[node.all_input_nodes[0].name][-1]
    return 0


class _Visiting(fx.Interpreter):
    def __init__(self, graph: fx.GraphModule, visitor: Visitor) -> None:
        super().__init__(graph)
        self._visitor = visitor

    def run_node(self, node: fx.Node) -> Any:
        value = super().run_node(node)
        return self._visitor(node, value) if isinstance(value, Tensor) else value


def visit(graph: fx.GraphModule, visitor: Visitor, *inputs: Tensor) -> dict[str, Tensor]:
    return _Visiting(graph, visitor).run(*inputs)


def estimates_light(graph: fx.GraphModule) -> bool:
    return "environment" in cast(dict[str, fx.Node], graph.graph.output_node().args[0])


def inputs_of(graph: fx.GraphModule, image: Tensor, light: Tensor) -> dict[str, Tensor]:
    """Those of the two that a traced network takes, in its order."""
    return {"image": image} if estimates_light(graph) else {"image": image, "light": light}


def example_inputs(graph: fx.GraphModule, size: int) -> dict[str, Tensor]:
    return inputs_of(graph, torch.full((1, 3, size, size), 0.5), torch.tensor([[0.0, 1, 0, 1]]))


def tensor_shapes(graph: fx.GraphModule, size: int) -> dict[str, torch.Size]:
    shapes = {}

    def record(node: fx.Node, value: Tensor) -> Tensor:
        shapes[node.name] = value.shape
        return value

    visit(graph, record, *example_inputs(graph, size).values())
    return shapes
