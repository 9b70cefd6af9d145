import coremltools as ct
import numpy as np
import onnx
import pytest
from ai_edge_litert import schema_py_generated as schema
from coremltools.converters.mil import Builder as mb

from export.lint.coreml import lint_coreml
from export.lint.onnx import lint_for_tensorrt, lint_onnx
from export.lint.tflite import lint_tflite


def onnx_model(graph):
    return onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["" : 19, "x" : 1]> g {graph}')


@pytest.mark.parametrize(
    ("graph", "problem"),
    [
        ("(float[N] x) => (float[N] y) { y = Neg(x) }", "x has a dynamic shape"),
        ("(float[1] x) => (float[1] y) { y = x.Magic(x) }", "Magic is not a standard op"),
        ("(float[1] x) => (float[1] y) { y = Neg(z) z = Neg(x) }", "it is not valid ONNX"),
    ],
)
def test_onnx_traps(graph, problem):
    assert lint_onnx(onnx_model(graph))[0].startswith(problem)


@pytest.mark.parametrize(
    ("kind", "zero", "problem"),
    [("int32", 0, "from int32"), ("int8", 3, "zero point"), ("uint8", 0, "zero point")],
)
def test_tensorrt_traps(kind, zero, problem):
    constants = f"<{kind}[1] w = {{1}}, float s = {{0.1}}, {kind} z = {{{zero}}}>"
    model = onnx_model(f"() => (float[1] y) {constants} {{ y = DequantizeLinear(w, s, z) }}")
    assert not lint_onnx(model)
    (found,) = lint_for_tensorrt(model)
    assert problem in found


def tflite_model(op, shapes, varying=1, kind=schema.TensorType.FLOAT32, options=None):
    tensors = [schema.TensorT(shape=shape, type=kind) for shape in (*shapes, [1])]
    operator = schema.OperatorT(0, range(len(shapes)), [len(shapes)], builtinOptions=options)
    graph = schema.SubGraphT(tensors, range(varying), [len(shapes)], [operator])
    code = schema.OperatorCodeT(builtinCode=getattr(schema.BuiltinOperator, op))
    return schema.ModelT(operatorCodes=[code], subgraphs=[graph])


DENSE = ([1, 4], [4, 4], [4])
POINTWISE = ([1, 4, 4, 4], [4, 1, 1, 4])
STRIDED = schema.Conv2DOptionsT(strideW=2, strideH=2)


@pytest.mark.parametrize(
    ("model", "problem"),
    [
        (tflite_model("BROADCAST_TO", [[1, 4]]), "no BROADCAST_TO"),
        (tflite_model("GATHER_ND", [[1, 4]]), "no GATHER_ND"),
        (tflite_model("RELU", [[1, 2, 2, 2, 2]]), "rank 5"),
        (tflite_model("BATCH_MATMUL", [[8, 2, 2]] * 2), "rank 3"),
        (tflite_model("FULLY_CONNECTED", DENSE, varying=2), "drops the bias"),
        (tflite_model("CONV_2D", POINTWISE, 1, schema.TensorType.INT8, STRIDED), "with a stride"),
    ],
)
def test_tflite_traps(model, problem):
    (found,) = lint_tflite(model)
    assert problem in found


def test_tflite_ops_that_only_resemble_traps_pass():
    assert not lint_tflite(tflite_model("FULLY_CONNECTED", DENSE))
    assert not lint_tflite(tflite_model("CONV_2D", POINTWISE, options=STRIDED))


def test_core_ml_traps():
    @mb.program(input_specs=[mb.TensorSpec((1, 256, 256))])
    def flatten(x):
        return mb.reshape(x=x, shape=np.int32([1, 65536]), name="flat")

    description = ct.proto.Model_pb2.ModelDescription()
    description.input.add(name="x").type.multiArrayType.shapeRange.sizeRanges.add(lowerBound=1)
    assert lint_coreml(description, flatten.functions["main"]) == [
        "x has a range of shapes",
        "flat has an axis longer than 16384",
    ]
