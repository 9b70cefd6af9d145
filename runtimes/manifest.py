"""`manifest.json`: what a bundle holds, how it was made and how it was checked."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, StringConstraints

FORMAT_VERSION = 1

Target = Literal["onnx", "tflite", "coreml", "tensorrt"]
Precision = Literal["fp32", "fp16", "int8"]
Evidence = Literal["run", "simulated", "built only"]

_SEGMENT = r"[A-Za-z0-9_][A-Za-z0-9_.-]*"
FileName = Annotated[str, StringConstraints(pattern=rf"^{_SEGMENT}(/{_SEGMENT})*$")]
"""A path that cannot leave the bundle's folder."""


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="strings")


class TensorSpec(Record):
    name: str
    shape: tuple[int, ...]
    """As a runner takes and returns it: channels first, whatever the file's layout."""
    layout: Literal["NC", "NCHW", "NHWC", "RGB8"]
    """How the model file takes it. `RGB8` is a Core ML image; the others are float32."""
    range: tuple[float | None, float | None] = (None, None)

    @property
    def file_shape(self) -> tuple[int, ...]:
        if self.layout != "NHWC":
            return self.shape
        batch, channels, height, width = self.shape
        return batch, height, width, channels


class GraphSpec(Record):
    file: FileName
    inputs: tuple[TensorSpec, ...]
    outputs: tuple[TensorSpec, ...]


class Engine(Record):
    """Who built a bundle's TensorRT engines. No other library or version loads them."""

    library: Literal["TensorRT", "TensorRT-RTX"]
    version: str
    runs_on: str


class Quantisation(Record):
    calibration_set: str
    calibration_sha256: str
    ranges: str
    int8_share: float
    """Of all multiply-adds."""
    float_layers: tuple[str, ...]


class ParityResult(Record):
    backend: str
    evidence: Evidence
    passed: bool
    images: int
    mean_psnr: float
    worst_psnr: float


class Manifest(Record):
    format_version: int = FORMAT_VERSION
    model: str
    target: Target
    precision: Precision
    size: int
    graphs: dict[str, GraphSpec]
    """In the order in which they run."""
    checkpoint_sha256: str
    tools: dict[str, str] = {}
    engine: Engine | None = None
    quantisation: Quantisation | None = None
    parity: tuple[ParityResult, ...] = ()
    replay_psnr: float | None = None
    """The least PSNR, in dB, at which a device's outputs match the reference outputs."""
    files: dict[FileName, str] = {}
    """The SHA-256 of every other file in the bundle."""
