"""One file over HTTP, resumed after a cut connection and across runs."""

import logging
import re
from itertools import chain
from pathlib import Path

import requests
import tenacity
import urllib3
from tqdm import tqdm

from vidgram.sources.settings import DownloadSettings

log = logging.getLogger(__name__)

_CHUNK = 2**20
_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype\s+html|!--|\?xml|html|head|body|meta|script|title)", re.IGNORECASE)


class DownloadError(Exception):
    """The message says what the server did. `status` is its HTTP status, if that was the fault."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class PassingError(DownloadError):
    """Worth another try."""


def download(
    address: str,
    destination: Path,
    settings: DownloadSettings,
    *,
    login: tuple[str, str] | None = None,
    progress: bool = True,
) -> Path:
    """Download to a hidden file beside `destination`, and return it for the caller to check and rename.

    What a failure leaves there is continued by the next call. Without `login`, the user's netrc file applies.
    """
    destination.parent.mkdir(parents=True, exist_ok=True)
    partial = destination.with_name(f".{destination.name}.part")
    while not retrying(settings, destination.name)(_transfer, address, partial, settings.timeout, login, progress):
        log.warning("%s: cut at %d bytes. Resuming.", destination.name, _size(partial))
    _origin(partial).unlink(missing_ok=True)
    return partial


def retrying(settings: DownloadSettings, name: str) -> tenacity.Retrying:
    """Calls a function again after a `PassingError`."""
    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(PassingError),
        stop=tenacity.stop_after_attempt(settings.attempts),
        wait=tenacity.wait_exponential(settings.wait, max=300),
        before_sleep=lambda state: log.warning("%s: %s", name, state.outcome and state.outcome.exception()),
        reraise=True,
    )


def refusal(response: requests.Response) -> DownloadError:
    status = response.status_code
    error = PassingError if status in (408, 429) or status >= 500 else DownloadError
    return error(f"the server answered {status} {response.reason}", status)


def _transfer(address: str, partial: Path, timeout: float, login: tuple[str, str] | None, progress: bool) -> bool:
    """One request. True if the file is now whole, and False if it was resumed, grew, and was cut again."""
    begun_at, _, version = (_origin(partial).read_text() if _origin(partial).exists() else "").partition("\n")
    have = _size(partial) if begun_at == address else 0
    # Ranges count the bytes of the file itself, not of a compressed transfer.
    headers = {"Accept-Encoding": "identity"}
    if have:
        headers |= {"Range": f"bytes={have}-"} | ({"If-Range": version} if version else {})
    resumed = False
    try:
        with requests.get(address, headers=headers, auth=login, stream=True, timeout=timeout) as response:
            status, span = response.status_code, response.headers.get("Content-Range", "")
            if status == 416 and span == f"bytes */{have}":
                return True
            if status == 416 or (status == 206 and not span.startswith(f"bytes {have}-")):
                partial.unlink(missing_ok=True)
                raise PassingError("the server could not resume the file")
            if status not in (200, 206):
                raise refusal(response)
            resumed = status == 206
            total = span.rpartition("/")[2] if resumed else response.headers.get("Content-Length", "")
            _save(response, address, partial, have if resumed else 0, int(total) if total.isdigit() else None, progress)
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        if resumed and _size(partial) > have:
            return False
        raise PassingError(f"the connection failed ({error})") from error
    return True


def _save(
    response: requests.Response, address: str, partial: Path, start: int, total: int | None, progress: bool
) -> None:
    chunks = response.raw.stream(_CHUNK, decode_content=False)
    first = next(chunks, b"")
    # Before anything is written, so that an error page never replaces the part that we have.
    if response.headers.get("Content-Type", "").startswith("text/html") or (not start and _PAGE.match(first)):
        raise DownloadError("the server sent a web page in place of the file")
    if not first:
        raise DownloadError("the server sent an empty file")
    with (
        partial.open("ab" if start else "wb") as file,
        tqdm(total=total, initial=start, unit="B", unit_scale=True, disable=None if progress else True) as bar,
    ):
        if not start:
            tag = response.headers.get("ETag", "")
            # If-Range takes no weak tag.
            version = tag if tag.startswith('"') else response.headers.get("Last-Modified", "")
            _origin(partial).write_text(f"{address}\n{version}")
        for chunk in chain([first], chunks):
            bar.update(file.write(chunk))
    if total not in (None, _size(partial)):
        raise PassingError(f"{_size(partial):,} bytes arrived, and the file has {total:,}")


def _origin(partial: Path) -> Path:
    """Records the address and version that `partial` began with, so that two files are never joined."""
    return partial.with_suffix(".origin")


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
