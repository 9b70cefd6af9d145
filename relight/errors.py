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


class NoFaceError(RelightError):
    pass


class ImageError(RelightError, ValueError):
    """An array, photo or video cannot be read, relit or written as it is."""


class LightError(RelightError, ValueError):
    """A light, a preset's name or a lights file is not valid."""


class OutputError(RelightError):
    """Writing there would lose a file."""
