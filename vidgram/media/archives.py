"""The one opener of zip and tar archives. Only plain files come out, and only into the folder asked for."""

import io
import logging
import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from tqdm import tqdm

from vidgram.base.errors import InputError
from vidgram.base.files import atomic, refuse_bomb

log = logging.getLogger(__name__)

DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, NotImplementedError)
"""What opening or reading an archive raises if it is damaged, or is packed by an unknown method."""

Member = tuple[PurePosixPath, IO[bytes]]


class Packed(NamedTuple):
    """What an open archive holds, other than a folder. Its name is as stored, and is not safe to write to."""

    name: str
    open: Callable[[], Any]
    size: int
    packed_size: int
    """The same as `size` in a tar, which is packed as a whole."""
    is_file: bool = True
    """It may also be a link or a device."""


def is_archive(path: Path) -> bool:
    return zipfile.is_zipfile(path) or tarfile.is_tarfile(path)


@contextmanager
def open_zip(path: Path | IO[bytes]) -> Iterator[list[Packed]]:
    """The members can be read in any order. The caller knows which it reads, and so limits their size."""
    with zipfile.ZipFile(path) as zipped:
        items = [item for item in zipped.infolist() if not item.is_dir()]
        if any(item.flag_bits & 1 for item in items):
            raise InputError(f"{zipped.filename} needs a password. Unpack it first.")
        yield [Packed(item.filename, partial(zipped.open, item), item.file_size, item.compress_size) for item in items]


@contextmanager
def open_tar(path: Path) -> Iterator[Iterator[Packed]]:
    """The members are best read in order, since going back unpacks the archive from its start."""

    def members(tar: tarfile.TarFile) -> Iterator[Packed]:
        size, packed = 0, path.stat().st_size
        for item in tar:
            # The next member lies behind this one, so there is no passing over it.
            refuse_bomb(str(path), size := size + item.size, packed)
            if not item.isdir():
                yield Packed(item.name, partial(tar.extractfile, item), item.size, item.size, item.isfile())

    with tarfile.open(path) as tar:
        yield members(tar)


@contextmanager
def open_members(path: Path, patterns: Sequence[str] = ("*",)) -> Iterator[Iterator[Member]]:
    """The name and stream of each file in an archive or folder whose name ends like a pattern, in one pass."""
    try:
        yield _members(path, patterns)
    except DAMAGE as error:
        reason = str(error).splitlines()[0].rstrip(":")
        raise InputError(f"{path} is damaged, or is not a zip or tar archive: {reason}.") from error


def unpack(archive: Path, folder: Path, patterns: Sequence[str] = ("*",), flat: bool = False) -> None:
    """Create `folder` with the archive's files that match a pattern.

    A folder around them all is left out, and with `flat` every folder is.
    """
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} already holds files. Remove it, or unpack {archive} elsewhere.")
    with atomic(folder) as draft, open_members(archive, patterns) as members:
        for name, stream in tqdm(members, "Unpacking", unit=" files", disable=None):
            place = draft / (name.name if flat else name)
            if flat and place.exists():
                raise InputError(f"{archive} holds two files named {name.name}.")
            place.parent.mkdir(parents=True, exist_ok=True)
            with place.open("wb") as file:
                shutil.copyfileobj(stream, file)
        if not draft.exists():
            raise InputError(f"{archive} holds no file named like {', '.join(patterns)}.")
        match list(draft.iterdir()):
            case [wrapper] if wrapper.is_dir():
                # It may hold something of its own name.
                wrapper = wrapper.rename(draft / draft.name)
                for child in list(wrapper.iterdir()):
                    child.rename(draft / child.name)
                wrapper.rmdir()


def take(archive: Path, pattern: str, output: Path) -> None:
    """Write the one file that matches `pattern` or, if `output` is a .tar.gz, an archive of all that do."""
    count = 0
    with atomic(output) as draft, open_members(archive, [pattern]) as members:
        if repack := output.name.endswith(".tar.gz"):
            with tarfile.open(draft, "w:gz", compresslevel=6) as tar:
                for name, stream in members:
                    entry = tarfile.TarInfo("/".join(name.parts[-2:]))
                    entry.size = len(content := stream.read())
                    tar.addfile(entry, io.BytesIO(content))
                    count += 1
        else:
            for _, stream in members:
                draft.write_bytes(stream.read())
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
    else:
        with open_tar(path) if tarfile.is_tarfile(path) else open_zip(path) as members:
            size, packed = 0, path.stat().st_size
            for member in (member for member in members if wanted(member.name)):
                if not member.is_file:
                    log.warning("%s: left out %s, which is a link or a device.", path, member.name)
                    continue
                refuse_bomb(str(path), size := size + member.size, packed)
                with member.open() as stream:
                    yield PurePosixPath(member.name), stream
