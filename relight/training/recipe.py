"""A recipe: one TOML file that says how a network is trained (docs/training.md)."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, ValidationError, model_validator

from relight.errors import RecipeError
from relight.networks.config import NetworkConfig

FORMAT_VERSION = 1
_SHIPPED = Path(__file__).with_name("recipes")
Odds = Annotated[float, Field(ge=0, le=1)]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Schedule(_Section):
    steps: int = Field(gt=0)
    minutes: float | None = Field(default=None, gt=0)
    """If set, the schedule is squeezed to end by then."""
    batch: int = Field(gt=1)
    """Portraits in each step, on each process."""
    lights_per_portrait: int = Field(gt=0)
    """They share one pass through the encoder."""
    optimiser: Literal["adam", "muon", "sgd"]
    learning_rate: float = Field(gt=0)
    weight_decay: float = Field(ge=0)
    decay: Literal["linear", "straight", "epochs", "constant"]
    """`linear` warms up, then falls to zero. `straight` falls from the first step. `epochs` is
    the paper's 25 falls of 10%."""


class Augmentation(_Section):
    jitter_levels: int = Field(default=20, ge=0)
    """The paper's brightness, colour and luminance jitter, out of 255."""
    jitter_contrast: float = Field(default=0.2, ge=0, lt=1)
    jitter_colour: bool = True
    camera_faults: bool = True
    harsh_contrast_odds: Odds = 0.35
    grey_odds: Odds = 0.25
    close_up_odds: Odds = 0.25
    saturation: tuple[PositiveFloat, PositiveFloat] = (0.75, 1.35)


class LossWeights(_Section):
    """The paper's terms come first, and default to its lambdas."""

    global_smooth_l1: float = Field(default=1, ge=0)
    global_dssim: float = Field(default=10, ge=0)
    local_smooth_l1: float = Field(default=10, ge=0)
    local_dssim: float = Field(default=100, ge=0)
    light: float = Field(default=1, ge=0)
    vgg: float = Field(default=1, ge=0)
    smooth_l1_knee: float = Field(default=1, gt=0)
    adversarial: float = Field(default=0, ge=0)
    edges: float = Field(default=0, ge=0)
    offset: float = Field(default=0, ge=0)
    gain_colour: float = Field(default=0, ge=0)
    flat_outside: float = Field(default=0, ge=0)


class FineTuning(_Section):
    """Keeps the batch-norm statistics, so that the small batches of a CPU do no harm."""

    frozen_levels: int = Field(default=0, ge=0, le=5)
    """The encoder's largest levels, which are the dearest to train."""


class Consistency(FineTuning):
    """Adds real portraits, with the starting weights' results as targets. Odds are per portrait."""

    contrast: tuple[PositiveFloat, PositiveFloat] = (0.8, 2.4)
    contrast_odds: Odds = 0.55
    grey_odds: Odds = 0.3
    close_up_odds: Odds = 0.35
    other_light_odds: Odds = 0.4


class Estimation(_Section):
    """The estimator's loss weights. The supplement's terms come first, and default to its own."""

    reconstruction: float = Field(default=1, ge=0)
    colour: float = Field(default=0.1, ge=0)
    consistency: float = Field(default=0, ge=0)
    """Above zero, real frames join each batch and the colour regressor is frozen."""
    matte: float = Field(default=0, ge=0)
    glossy: float = Field(default=0, ge=0)
    tint: float = Field(default=0, ge=0)
    direction: float = Field(default=0, ge=0)


class Recipe(_Section):
    format_version: int = Field(default=FORMAT_VERSION, ge=1, le=FORMAT_VERSION)
    seed: int = Field(default=0, ge=0)
    network: NetworkConfig
    schedule: Schedule
    augmentation: Augmentation = Augmentation()
    losses: LossWeights = LossWeights()
    fine_tuning: FineTuning | None = None
    consistency: Consistency | None = None
    estimation: Estimation | None = None

    @model_validator(mode="after")
    def _sections_suit_the_network(self) -> Self:
        estimates = self.network.architecture == "estimator"
        if estimates != (self.estimation is not None):
            raise ValueError("[estimation] goes with the architecture estimator, and no other")
        if estimates and (self.consistency or self.fine_tuning):
            raise ValueError("[consistency] and [fine_tuning] are for networks that relight")
        return self


def shipped_recipes() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.toml"))


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return base | {
        key: base[key] | value
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in changes.items()
    }


def _read(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise RecipeError(f"{path} is not TOML in UTF-8: {error}") from error
    if (base := table.pop("extends", None)) is None:
        return table
    if base not in shipped_recipes():
        raise RecipeError(f"{path}: extends must be one of: {', '.join(shipped_recipes())}")
    return _merged(_read(_SHIPPED / f"{base}.toml"), table)


def load_recipe(name: str, **schedule: float | None) -> Recipe:
    """A shipped recipe or a file, with the schedule's values replaced by those given."""
    path = _SHIPPED / f"{name}.toml" if name in shipped_recipes() else Path(name)
    if not path.is_file():
        raise RecipeError(f"{name} is neither a file nor one of: {', '.join(shipped_recipes())}")
    given = {key: value for key, value in schedule.items() if value is not None}
    try:
        return Recipe.model_validate(_merged(_read(path), {"schedule": given} if given else {}))
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise RecipeError(f"{path}: {'; '.join(faults)}") from error
