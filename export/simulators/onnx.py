"""An ONNX file as it is typed, op by op."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from export.targets import Spy
from runtimes.manifest import GraphSpec
from runtimes.onnx_runtime import open_session, ort, session_options
from runtimes.runner import Runner, RunOptions, Tensors

_LAYER_OPS = {"Conv", "Gemm", "Relu", "Clip", "DequantizeLinear"}


class OnnxSimulator(Runner):
    """Rounds every fp16 tensor to fp16.

    ONNX Runtime's CPU provider quietly computes an fp16 graph in fp32, which hides overflow.
    """

    backend = "ONNX as typed"
    evidence = "simulated"

    def __init__(self, path: Path, spec: GraphSpec, spy: Spy | None = None) -> None:
        super().__init__(spec)
        model = onnx.shape_inference.infer_shapes(onnx.load(path), strict_mode=True)
        self._spy = spy
        self._names = [tensor.name for tensor in spec.outputs]
        inner = [node.output[0] for node in model.graph.node if spy and node.op_type in _LAYER_OPS]
        self._inner = [name for name in inner if name not in self._names]
        _round_explicitly(model.graph)
        model.graph.output.extend(map(helper.make_empty_tensor_value_info, self._inner))
        settings = session_options(RunOptions())
        settings.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._session = open_session(model.SerializeToString(), RunOptions(), settings)

    def _run(self, feed: Tensors) -> Tensors:
        values = self._session.run(self._names + self._inner, feed)
        if self._spy:
            for value in values:
                self._spy(value)
        return dict(zip(self._names, values, strict=False))


def _round_explicitly(graph: onnx.GraphProto) -> None:
    """Retype the graph as fp32, with a round trip through fp16 after each op that was fp16."""
    half = {v.name for v in graph.value_info if v.type.tensor_type.elem_type == TensorProto.FLOAT16}
    del graph.value_info[:]
    for tensor in graph.initializer:
        if tensor.data_type == TensorProto.FLOAT16:
            values = numpy_helper.to_array(tensor).astype(np.float32)
            tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))
    nodes = []
    for node in graph.node:
        nodes.append(node)
        name = node.output[0]
        if name not in half:
            continue
        if node.op_type == "Cast":
            node.attribute[[a.name for a in node.attribute].index("to")].i = TensorProto.FLOAT
        node.output[0] = f"{name}/exact"
        nodes += [
            helper.make_node("Cast", [f"{name}/exact"], [f"{name}/half"], to=TensorProto.FLOAT16),
            # ONNX Runtime removes two casts in a row, even with its optimisations off.
            helper.make_node("Identity", [f"{name}/half"], [f"{name}/kept"]),
            helper.make_node("Cast", [f"{name}/kept"], [name], to=TensorProto.FLOAT),
        ]
    rewritten = onnx.GraphProto(node=nodes)
    del graph.node[:]
    graph.node.extend(rewritten.node)
