"""What a checkpoint says about its own architecture. Importable without torch."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from relight.contract import SIZE_MULTIPLE


class NetworkConfig(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    architecture: Literal["full", "mobile", "estimator"]
    size: int = Field(ge=2 * SIZE_MULTIPLE, multiple_of=SIZE_MULTIPLE)
    """Side of the crop that the weights were trained on."""
    head: Literal["maps", "rgb"] = "maps"
    """`rgb` is the paper's head: it paints the picture, so its gain is zero."""
    attention_levels: tuple[Literal[0, 1, 2, 3, 4], ...] = (0, 1, 2, 3, 4)
    """The skips of `full` that pass through an attention module, from the largest."""


FULL = NetworkConfig(architecture="full", size=512)
MOBILE = NetworkConfig(architecture="mobile", size=256, attention_levels=())
ESTIMATOR = NetworkConfig(architecture="estimator", size=128, attention_levels=())
