"""`manifest.json`: what a bundle holds, how it was made and how it was checked."""

from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from runtimes.errors import UserError

FORMAT_VERSION = 1

Target = Literal["onnx", "tflite", "coreml", "tensorrt"]
Precision = Literal["fp32", "fp16", "int8"]
RangeMethod = Literal["minmax", "percentile", "error"]
Evidence = Literal["run", "simulated", "built only"]

_SEGMENT = r"[A-Za-z0-9_][A-Za-z0-9_.-]*"
FileName = Annotated[str, StringConstraints(pattern=rf"^{_SEGMENT}(/{_SEGMENT})*$")]
"""A path that cannot leave the bundle's folder."""


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class NewerFormatError(UserError):
    pass


_Format = TypeVar("_Format", bound="Versioned")


class Versioned(Record):
    format_version: int

    @classmethod
    def read(cls: type[_Format], content: bytes, newest: int, source: Path) -> _Format:
        """Look at the version first: a newer format would only fail as a damaged one."""
        version = Versioned.model_validate_json(content).format_version
        if version > newest:
            raise NewerFormatError(
                f"{source} has format {version}, and this release reads up to {newest}: "
                "upgrade relight"
            )
        return cls.model_validate_json(content)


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

    def __str__(self) -> str:
        return f"{self.library} {self.version} for {self.runs_on}"


class Quantisation(Record):
    calibration_set: str
    calibration_sha256: str
    calibration_photos: tuple[str, ...]
    """The SHA-256 of each, so that parity can leave them out."""
    ranges: RangeMethod
    int8_share: float
    """Of all multiply-adds."""
    float_layers: tuple[str, ...]


class ParityResult(Record):
    backend: str
    evidence: Evidence
    passed: bool | None = None
    images: int = 0
    mean_psnr: float | None = None
    worst_psnr: float | None = None


class LightParityResult(ParityResult):
    """An estimator's. Its PSNR is that of the encoded map."""

    worst_key_degrees: float
    worst_sphere_percent: float


class Manifest(Versioned):
    format_version: int = FORMAT_VERSION
    model: str
    target: Target
    precision: Precision
    size: int
    graphs: dict[str, GraphSpec] = Field(min_length=1)
    """In the order in which they run."""
    checkpoint_sha256: str
    tools: dict[str, str] = {}
    engine: Engine | None = None
    quantisation: Quantisation | None = None
    parity: tuple[LightParityResult | ParityResult, ...] = ()
    references: tuple[FileName, ...] = ()
    """Folders under `reference/`, each with the inputs and PyTorch's outputs of one case."""
    replay_psnr: dict[str, float] = {}
    """For each output, the least PSNR in dB at which a device matches the references."""
    files: dict[FileName, str] = {}
    """The SHA-256 of every other file in the bundle."""

    @property
    def inputs(self) -> list[TensorSpec]:
        """What the caller gives: the tensors that no graph makes."""
        made = {tensor.name for graph in self.graphs.values() for tensor in graph.outputs}
        return [t for graph in self.graphs.values() for t in graph.inputs if t.name not in made]

    @property
    def outputs(self) -> list[TensorSpec]:
        return list([*self.graphs.values()][-1].outputs)

    @property
    def estimates_light(self) -> bool:
        """Otherwise it relights."""
        return any(tensor.name == "environment" for tensor in self.outputs)
