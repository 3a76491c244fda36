"""The one exception that means "the user can fix this"."""


class InputError(Exception):
    """Bad input or a missing program. The message names the cause and is shown without a traceback."""
