class InputError(ValueError):
    """A fault in the user's files or options. Commands print its message and no traceback."""
