"""From a program to an ONNX graph, for the ONNX and TensorRT targets and the shipped graphs."""

import numpy as np
import onnx
import onnx_ir as ir
import torch
from onnx import numpy_helper
from onnx_ir.passes.common import ClearMetadataAndDocStringPass, DeduplicateHashedInitializersPass
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.onnx_model import OnnxModel
from onnxscript import optimizer

from export.programs import Program

OPSET = 19  # The first whose QuantizeLinear takes fp16. TensorRT 10 reads it.


def to_onnx(program: Program, weightless: bool = False) -> onnx.ModelProto:
    """A `weightless` graph names each weight as an external initialiser, for a loader to fill."""
    exported = torch.onnx.export(
        torch.export.export(program.module, tuple(program.inputs.values())),
        input_names=list(program.inputs),
        output_names=list(program.outputs),
        opset_version=OPSET,
        optimize=False,
        verbose=False,
    )
    assert exported is not None
    model, graph = exported.model, exported.model.graph
    names = [name for name, _ in program.module.named_parameters()] if weightless else []
    # As inputs, the weights keep their names and stay out of constant folding.
    weights = [graph.initializers.pop(name) for name in names]
    for weight in weights:
        weight.const_value = None
        graph.inputs.append(weight)
    optimizer.optimize(model)
    DeduplicateHashedInitializersPass()(model)
    for name, weight in zip(names, weights, strict=True):
        assert weight.shape is not None
        graph.inputs.remove(weight)
        weight.const_value = ir.ExternalTensor(
            "checkpoint", None, None, ir.DataType.FLOAT, shape=weight.shape, name=name
        )
        graph.register_initializer(weight)
    ClearMetadataAndDocStringPass()(model)  # Stack traces name the exporting machine's folders.
    proto = ir.to_proto(model)
    for value in (*proto.graph.input, *proto.graph.output, *proto.graph.value_info):
        del value.metadata_props[:]
    for tensor in proto.graph.initializer:
        del tensor.metadata_props[:]
    return proto


def to_fp16(model: onnx.ModelProto) -> onnx.ModelProto:
    """Every op in fp16, between float32 inputs and outputs."""
    model = convert_float_to_float16(model, keep_io_types=True, op_block_list=[])
    del model.graph.value_info[:]  # It retypes these even where an op keeps float32.
    OnnxModel(model).topological_sort()  # The conversion appends its casts at the end.
    return model


def to_unsigned(model: onnx.ModelProto) -> onnx.ModelProto:
    """The same levels, shifted by 128.

    On x86, ONNX Runtime runs signed activations mostly in float. Signed weights beside unsigned
    activations overflow its 16-bit sums, unless the CPU has VNNI.
    """
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.INT8:
            shifted = numpy_helper.to_array(tensor).astype(np.int16) + 128
            tensor.CopyFrom(numpy_helper.from_array(np.asarray(shifted, np.uint8), tensor.name))
    del model.graph.value_info[:]
    return model
