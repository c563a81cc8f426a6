"""How a command ends: after a fault with one line, and after Ctrl-C or a closed pipe with none."""

import gc
import io
import os
import signal
import sys
from collections.abc import Callable

from fairseq_plugins.text.errors import InputError


def run_to_end(work: Callable[[], None]) -> None:
    """Do a process's whole work. Only a fault of the program itself leaves a traceback."""
    interrupt = _Interrupt()
    # A shell starts background jobs with Ctrl-C ignored, and they should stay so.
    is_interruptible = signal.getsignal(signal.SIGINT) != signal.SIG_IGN
    try:
        if is_interruptible:
            signal.signal(signal.SIGINT, interrupt)
        _run_and_flush(work)
        if not interrupt.has_come:
            return
    except BaseException as error:
        # Libraries turn a KeyboardInterrupt into other errors, above all while they are imported.
        if not (interrupt.has_come or isinstance(error, BrokenPipeError)):
            if message := _message(error):
                sys.exit(f"morphmt: {message}")
            raise
    finally:
        if is_interruptible:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.collect()  # Generators that were left half-way now remove their temporary files.
    _die_of(signal.SIGINT if interrupt.has_come else signal.SIGPIPE)


def _run_and_flush(work: Callable[[], None]) -> None:
    try:
        work()
    except Exception, SystemExit:
        _flush()
        raise
    _flush()


def _flush() -> None:
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError as error:
        # Otherwise Python tries again as it exits, and complains in its own words.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        error.filename = "standard output"
        raise


def _message(error: BaseException) -> str | None:
    from fairseq_plugins.text.files import NO_ROOM  # Not at the top, where Ctrl-C is unguarded.

    cause: BaseException | None = error
    while cause:  # PyTorch reports a full disk as a fault in closing its archive.
        if isinstance(cause, OSError) and cause.errno in NO_ROOM:
            error = cause
            break
        cause = cause.__context__
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return "out of memory"
    return str(error) if isinstance(error, InputError | OSError) else None


class _Interrupt:
    """The first Ctrl-C unwinds the work, which removes its drafts. A second one kills at once."""

    def __init__(self) -> None:
        self.has_come = False
        self._process = os.getpid()

    def __call__(self, *_: object) -> None:
        if os.getpid() != self._process:  # A forked worker, whose parent tidies up.
            _die_of(signal.SIGINT)
        self.has_come = True
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        sys.stderr = io.StringIO()  # Threads and pools would now report their broken state.
        sys.unraisablehook = _die_if_interrupted
        raise KeyboardInterrupt


def _die_if_interrupted(unraisable: sys.UnraisableHookArgs) -> None:
    """Python drops an exception that is raised in a finaliser or a callback, and carries on."""
    if unraisable.exc_type is KeyboardInterrupt:
        _die_of(signal.SIGINT)


def _die_of(cause: signal.Signals) -> None:
    """An exit status would not do: a shell leaves its loop only if the command died of Ctrl-C."""
    signal.signal(cause, signal.SIG_DFL)
    signal.raise_signal(cause)
    os._exit(128 + cause)  # A container's first process cannot die of its own signal.
