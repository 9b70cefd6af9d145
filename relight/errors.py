"""The errors that relight raises for bad input."""

from runtimes.errors import UserError


class RelightError(UserError):
    pass


class CheckpointError(RelightError):
    pass


class DatasetError(RelightError):
    """Light-stage assets or renders are missing, damaged or mismatched."""


class RecipeError(RelightError):
    pass
