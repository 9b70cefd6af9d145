"""The errors of exporting and checking."""

from runtimes.errors import UserError


class ExportError(UserError):
    pass
