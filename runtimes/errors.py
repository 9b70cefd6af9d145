"""The root of every error that a user can cause and mend."""


class UserError(Exception):
    """Its message is one line that names the cause. Commands print it without a traceback."""
