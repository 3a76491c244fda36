"""How a job reports: messages on the terminal and in its log, and bad input without a traceback."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vidgram.base.errors import InputError

QUIET_JOBS = "VIDGRAM_QUIET_JOBS"
"""If this variable is set, a job with a log shows only its warnings and errors on the terminal."""

log = logging.getLogger("vidgram")


class _Terminal(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        if record.exc_info is None:
            level = "" if record.levelno == logging.INFO else f"{record.levelname.lower()}: "
            tqdm.write(level + record.getMessage(), sys.stderr)


@contextmanager
def logged(path: Path | str | None = None) -> Iterator[None]:
    """Run a job. What the user can fix ends it with one message and exit status 1."""
    handlers: list[logging.Handler] = [_Terminal()]
    if path:
        handlers[0].setLevel(logging.WARNING if os.environ.get(QUIET_JOBS) else logging.INFO)
        handlers.append(logging.FileHandler(path, encoding="utf-8"))
        handlers[-1].setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    log.setLevel(logging.INFO)
    for handler in handlers:
        log.addHandler(handler)
    try:
        yield
    except InputError as error:
        log.error("%s", error)
        sys.exit(1)
    except BrokenPipeError:
        raise
    except OSError as error:
        log.error("%s", f"{error.filename}: {error.strerror}." if error.filename else error.strerror or error)
        sys.exit(1)
    except Exception:
        log.exception("The job failed.")
        raise
    finally:
        for handler in handlers:
            log.removeHandler(handler)
            handler.close()


def describe_time(seconds: float) -> str:
    """No finer than an estimate deserves."""
    if seconds < 55:
        return f"{max(5, 5 * round(seconds / 5))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
