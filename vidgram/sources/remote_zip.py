"""A share of the videos' files out of a zip that is too large to download, by asking for ranges of its bytes."""

import io
import logging
import shutil
from pathlib import Path, PurePosixPath
from typing import Any

import requests
import urllib3
from tqdm import tqdm

from vidgram.base.errors import InputError
from vidgram.base.files import atomic, refuse_bomb
from vidgram.media.archives import DAMAGE, open_zip
from vidgram.sources.download import DownloadError, PassingError, refusal, retrying
from vidgram.sources.settings import DownloadSettings
from vidgram.text.selection import Selection

log = logging.getLogger(__name__)

_READ_AHEAD = 2**16
"""Bytes. A member's header then takes one request, and its content another."""


def take_share(address: str, share: float, folder: Path, settings: DownloadSettings) -> None:
    """Create `folder` with the files of the videos that a corpus of this share uses. A stopped download resumes.

    A file's name, up to its first dot, is its video's id. Each file is checked against the zip's own checksum.
    """
    draft, selection = folder.with_name(f".{folder.name}.files"), Selection(share=share)
    with requests.Session() as session:
        stream = io.BufferedReader(_RemoteFile(session, address, settings), _READ_AHEAD)
        try:
            with open_zip(stream) as members:
                named = ((PurePosixPath(member.name).name, member) for member in members)
                visible = ((name, member) for name, member in named if not name.startswith("."))
                wanted = {name: item for name, item in visible if not selection.reason_to_drop(name.partition(".")[0])}
                if not wanted:
                    raise InputError(f"none of its {len(members):,} files is in a share of {share:g}")
                size = sum(member.size for member in wanted.values())
                log.info("Taking %d of the zip's %d files, %.1f GB.", len(wanted), len(members), size / 1e9)
                for name, member in tqdm(wanted.items(), "Downloading", unit=" files", disable=None):
                    if not (draft / name).exists():
                        refuse_bomb(name, member.size, member.packed_size)
                        with atomic(draft / name) as new, member.open() as content, new.open("wb") as file:
                            shutil.copyfileobj(content, file, 2**24)
        except DAMAGE as error:
            raise InputError(f"it is damaged, or is not a zip ({error})") from error
    draft.rename(folder)


class _RemoteFile(io.RawIOBase):
    def __init__(self, session: requests.Session, address: str, settings: DownloadSettings) -> None:
        self._session, self.name, self._timeout = session, address, settings.timeout
        self._retrying, self._position = retrying(settings, address), 0
        self._size = self._retrying(self._request, 0, 1)[1]

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        if (count := min(len(buffer), self._size - self._position)) <= 0:
            return 0
        buffer[:count] = self._retrying(self._request, self._position, count)[0]
        self._position += count
        return count

    def _request(self, start: int, count: int) -> tuple[bytes, int]:
        """These bytes, and the size of the whole file."""
        span = f"{start}-{start + count - 1}"
        headers = {"Range": f"bytes={span}", "Accept-Encoding": "identity"}
        try:
            # Streamed, since a server that ignores the range starts to send it all.
            with self._session.get(self.name, headers=headers, stream=True, timeout=self._timeout) as response:
                if not response.ok:
                    raise refusal(response)
                sent, _, size = response.headers.get("Content-Range", "").partition("/")
                if sent != f"bytes {span}" or not size.isdigit():
                    raise DownloadError("the server does not send parts of the file, so the whole zip is needed")
                content = response.content
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            raise PassingError(f"the connection failed ({error})") from error
        if len(content) != count:
            raise PassingError(f"{len(content):,} bytes arrived, and {count:,} were asked for")
        return content, int(size)
