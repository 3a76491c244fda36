"""Taking files out of zip and tar archives. Only plain files come out, and only into the folder asked for."""

import io
import logging
import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from tqdm import tqdm

from vidgram.base.errors import InputError
from vidgram.base.files import atomic, refuse_bomb

log = logging.getLogger(__name__)

Member = tuple[PurePosixPath, IO[bytes]]


@contextmanager
def open_members(path: Path, patterns: Sequence[str] = ("*",)) -> Iterator[Iterator[Member]]:
    """The name and stream of each file in an archive or folder whose name ends like a pattern, in one pass."""
    try:
        yield _members(path, patterns)
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError) as error:
        reason = str(error).splitlines()[0].rstrip(":")
        raise InputError(f"{path} is damaged, or is not a zip or tar archive: {reason}.") from error


def unpack(archive: Path, folder: Path, patterns: Sequence[str] = ("*",)) -> None:
    """Create `folder` with the archive's files that match a pattern. A folder around them all is left out."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} already holds files. Remove it, or unpack {archive} elsewhere.")
    with atomic(folder) as partial, open_members(archive, patterns) as members:
        for name, stream in tqdm(members, "Unpacking", unit=" files", disable=None):
            (partial / name).parent.mkdir(parents=True, exist_ok=True)
            with (partial / name).open("wb") as file:
                shutil.copyfileobj(stream, file)
        if not partial.exists():
            raise InputError(f"{archive} holds no file named like {', '.join(patterns)}.")
        match list(partial.iterdir()):
            case [wrapper] if wrapper.is_dir():
                # It may hold something of its own name.
                wrapper = wrapper.rename(partial / partial.name)
                for child in list(wrapper.iterdir()):
                    child.rename(partial / child.name)
                wrapper.rmdir()


def take(archive: Path, pattern: str, output: Path) -> None:
    """Write the one file that matches `pattern` or, if `output` is a .tar.gz, an archive of all that do."""
    count = 0
    with atomic(output) as partial, open_members(archive, [pattern]) as members:
        if repack := output.name.endswith(".tar.gz"):
            with tarfile.open(partial, "w:gz", compresslevel=6) as tar:
                for name, stream in members:
                    entry = tarfile.TarInfo("/".join(name.parts[-2:]))
                    entry.size = len(content := stream.read())
                    tar.addfile(entry, io.BytesIO(content))
                    count += 1
        else:
            for _, stream in members:
                partial.write_bytes(stream.read())
                count += 1
        if not count or (count > 1 and not repack):
            raise InputError(f"the archive holds {count} files named like {pattern}")


def _members(path: Path, patterns: Sequence[str]) -> Iterator[Member]:
    def wanted(text: str) -> bool:
        name = PurePosixPath(text)
        if name.is_absolute() or ".." in name.parts:
            raise InputError(f"{path} holds {text!r}, which would lie outside the folder it is unpacked to.")
        # Archives made on macOS have a hidden twin of each file.
        return not name.name.startswith("._") and any(name.match(pattern) for pattern in patterns)

    if path.is_dir():
        for file in sorted(path.rglob("*")):
            if wanted(name := file.relative_to(path).as_posix()) and file.is_file():
                with file.open("rb") as stream:
                    yield PurePosixPath(name), stream
    elif not path.exists():
        raise InputError(f"{path} does not exist.")
    elif not tarfile.is_tarfile(path):
        with zipfile.ZipFile(path) as zipped:
            size = 0
            for item in zipped.infolist():
                if not item.is_dir() and wanted(item.filename):
                    if item.flag_bits & 1:
                        raise InputError(f"{path} needs a password. Unpack it first.")
                    refuse_bomb(str(path), size := size + item.file_size, path.stat().st_size)
                    with zipped.open(item) as member:
                        yield PurePosixPath(item.filename), member
    else:
        with tarfile.open(path) as tar:
            size = 0
            for entry in tar:
                refuse_bomb(str(path), size := size + entry.size, path.stat().st_size)
                if entry.isdir() or not wanted(entry.name):
                    continue
                if entry.isfile() and (content := tar.extractfile(entry)):
                    yield PurePosixPath(entry.name), content
                else:
                    log.warning("%s: left out %s, which is a link or a device.", path, entry.name)
