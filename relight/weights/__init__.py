"""The shipped checkpoints, and what any checkpoint says about itself. Needs no torch."""

from pathlib import Path

from pydantic import ValidationError
from safetensors import SafetensorError, safe_open

from relight.errors import CheckpointError
from relight.networks.config import NetworkConfig

RELIGHTERS = ("full", "mobile")
SHIPPED = (*RELIGHTERS, "estimator")
FORMAT_VERSION = 1


def checkpoint_path(model: str | Path) -> Path:
    path = Path(__file__).with_name(f"{model}.safetensors") if model in SHIPPED else Path(model)
    if not path.is_file():
        raise CheckpointError(f"{model} is not `full`, `mobile`, `estimator` or a checkpoint file")
    return path


def checkpoint_metadata(config: NetworkConfig) -> dict[str, str]:
    return {"format_version": str(FORMAT_VERSION), "config": config.model_dump_json()}


def read_config(path: Path) -> NetworkConfig:
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
        version = int(metadata["format_version"])
        if version > FORMAT_VERSION:
            raise CheckpointError(
                f"{path} has checkpoint format {version}, and this release reads up to "
                f"{FORMAT_VERSION}: upgrade relight"
            )
        return NetworkConfig.model_validate_json(metadata["config"])
    except SafetensorError as error:
        raise CheckpointError(f"{path} is not a whole safetensors file ({error})") from error
    except (KeyError, ValidationError) as error:
        raise CheckpointError(f"{path} holds no valid relight network config") from error
