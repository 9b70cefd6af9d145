"""Changes to a converted TFLite file that the converter has no option for."""

from pathlib import Path

from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools.flatbuffer_utils import read_model_from_bytearray, write_model
from ai_edge_quantizer import Quantizer, algorithm_manager, qtyping


def store_weights_in_fp16(path: Path) -> None:
    quantizer = Quantizer(bytearray(path.read_bytes()))
    half = qtyping.TensorQuantizationConfig(num_bits=16, dtype=qtyping.TensorDataType.FLOAT)
    quantizer.update_quantization_recipe(
        ".*",
        qtyping.TFLOperationName.ALL_SUPPORTED,
        qtyping.OpQuantizationConfig(
            weight_tensor_config=half,
            compute_precision=qtyping.ComputePrecision.FLOAT,
            explicit_dequantize=True,
        ),
        algorithm_manager.AlgorithmName.FLOAT_CASTING,
    )
    path.write_bytes(quantizer.quantize().quantized_model)


def dequantise_outputs(path: Path) -> None:
    """The converter drops a last dequantise op, and every bundle promises float32 outputs."""
    model = read_model_from_bytearray(bytearray(path.read_bytes()))
    graph, kind = model.subgraphs[0], schema.BuiltinOperator.DEQUANTIZE
    model.operatorCodes.append(
        schema.OperatorCodeT(deprecatedBuiltinCode=kind, builtinCode=kind, version=2)
    )
    for output in model.signatureDefs[0].outputs:
        old, new = output.tensorIndex, len(graph.tensors)
        levels = graph.tensors[old]
        if levels.type == schema.TensorType.INT8:
            graph.tensors.append(schema.TensorT(shape=levels.shape, name=output.name))
            graph.operators.append(schema.OperatorT(len(model.operatorCodes) - 1, [old], [new]))
            graph.outputs = [new if index == old else index for index in graph.outputs]
            output.tensorIndex = new
    write_model(model, str(path))
