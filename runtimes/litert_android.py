"""TFLite graphs on a phone, through LiteRT's classic `benchmark_model` binary."""

import math
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.tools.flatbuffer_utils import read_model
from google.protobuf import descriptor_pb2, message_factory

from runtimes.adb import AdbError, Device
from runtimes.manifest import GraphSpec, TensorSpec
from runtimes.runner import Runner, Tensors

ACCELERATOR_FLAGS = {
    "cpu": ["--use_xnnpack=true"],
    "gpu": ["--use_gpu=true", "--gpu_precision_loss_allowed=true"],
    "npu": ["--use_nnapi=true", "--nnapi_allow_fp16=true"],
}
_DELEGATED = re.compile(r"Replacing (\d+) out of (\d+) node\(s\) with delegate \((.+?)\)")


@dataclass(frozen=True)
class DeviceRun:
    load_ms: float
    first_ms: float
    median_ms: float
    p95_ms: float
    peak_mb: float
    delegated: str


def _result_type() -> Any:
    """The fields that we read of tflite/tools/benchmark/proto/benchmark_result.proto."""
    field = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="benchmark_result.proto")
    result = file.message_type.add(name="Result")
    latency = {"median_ms": 5, "p95_ms": 7, "init_ms": 8, "first_inference_ms": 9}
    for number, (name, floats) in enumerate([("Latency", latency), ("Memory", {"peak_mb": 3})], 2):
        result.field.add(name=name.lower(), number=number, type=field.TYPE_MESSAGE, type_name=name)
        message = file.message_type.add(name=name)
        for key, tag in floats.items():
            message.field.add(name=key, number=tag, type=field.TYPE_FLOAT)
    return message_factory.GetMessages([file])["Result"]


class AndroidRunner(Runner):
    """Each run is a whole benchmark, whose outputs come back too. `last` has its timings."""

    backend = "LiteRT on Android"
    last: DeviceRun

    def __init__(
        self, path: Path, spec: GraphSpec, device: Device, binary: str, flags: Sequence[str]
    ) -> None:
        """`binary` is the path of `benchmark_model` on the device, in a folder that we may fill."""
        super().__init__(spec)
        self._device, self._command = device, [binary, *flags]
        self._stem = f"{binary.rpartition('/')[0]}/{path.stem}"
        device.push(path, f"{self._stem}.tflite")
        # The binary ignores names: it takes and writes tensors in the order of the graph.
        model = read_model(str(path))
        graph, signature = model.subgraphs[0], model.signatureDefs[0]
        self._inputs = _in_graph_order(spec.inputs, signature.inputs, graph.inputs)
        self._outputs = _in_graph_order(spec.outputs, signature.outputs, graph.outputs)

    def _run(self, feed: Tensors) -> Tensors:
        stem, device = self._stem, self._device
        files = {tensor.name: f"{stem}.{tensor.name}" for tensor in self._inputs}
        with tempfile.TemporaryDirectory() as scratch:
            local = Path(scratch, "transfer")
            for name, remote in files.items():
                feed[name].astype("<f4").tofile(local)
                device.push(local, remote)
            log = device.shell(
                *self._command,
                f"--graph={stem}.tflite",
                "--input_layer=" + ",".join(files),
                "--input_layer_shape="
                + ":".join(",".join(map(str, tensor.file_shape)) for tensor in self._inputs),
                "--input_layer_value_files=" + ",".join(map(":".join, files.items())),
                f"--output_filepath={stem}.outputs",
                f"--result_file_path={stem}.result",
                "--report_peak_memory_footprint=true",
            )
            self.last = _read_run(device.pull(f"{stem}.result", local), log)
            values = np.frombuffer(device.pull(f"{stem}.outputs", local), "<f4")
        ends = np.cumsum([math.prod(tensor.shape) for tensor in self._outputs])
        if len(values) != ends[-1]:
            raise AdbError(f"benchmark_model wrote {len(values)} output values, not {ends[-1]}")
        parts = np.split(values.copy(), ends[:-1])
        return {tensor.name: part for tensor, part in zip(self._outputs, parts, strict=True)}


def _in_graph_order(
    specs: Sequence[TensorSpec], signature: Sequence[Any], order: Sequence[int]
) -> list[TensorSpec]:
    index = {entry.name.decode(): entry.tensorIndex for entry in signature}
    return sorted(specs, key=lambda spec: list(order).index(index[spec.name]))


def _read_run(result: bytes, log: str) -> DeviceRun:
    parsed = _result_type().FromString(result)
    latency = parsed.latency
    delegated = ", ".join(
        f"{n} of {total} ops on {name}" for n, total, name in _DELEGATED.findall(log)
    )
    return DeviceRun(
        load_ms=latency.init_ms,
        first_ms=latency.first_inference_ms,
        median_ms=latency.median_ms,
        p95_ms=latency.p95_ms,
        peak_mb=parsed.memory.peak_mb,
        delegated=delegated or "no op",
    )
