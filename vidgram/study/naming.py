"""Choosing the name of a new study, so that it never takes the folders of finished work on other text."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, count, filterfalse
from pathlib import Path

from vidgram.base.files import STUDY_FOLDERS, study_names
from vidgram.base.settings import NAME
from vidgram.reruns.inputs import Text
from vidgram.reruns.receipt import Receipt


def study_name(source: Path, language: str) -> str:
    """The name of the folder or sheet `source`. A number follows it if a study of other text has that name here."""
    own = plain_name(source)
    names: Iterator[str] = chain([own], (f"{own}-{number}" for number in count(2)))
    names = filterfalse(_is_users_folder, names)
    return next(name for name in names if not _has_results(name) or _has_read(name, Text(str(source), language)))


def plain_name(source: Path) -> str:
    """The source's name as it may stand in a path. Where it had to change, a digest keeps it apart from others."""
    path = source.resolve()
    own = path.name if path.is_dir() else path.stem
    if re.fullmatch(NAME, own) and own.lower() != "example":
        return own.lower()
    letters = unicodedata.normalize("NFKD", own).encode("ascii", "ignore").decode()
    name = re.sub(r"[^a-z0-9]+", "-", letters.lower()).strip("-") or "study"
    return f"{name}-{hashlib.sha256(os.fsencode(own)).hexdigest()[:6]}"


def _is_users_folder(study: str) -> bool:
    """Whether a folder such as `work/STUDY` is the user's own. Its files would be taken for the study's outputs."""
    exists = any(Path(kind, study).exists() for kind in STUDY_FOLDERS)
    return exists and study not in study_names(Path())


def _has_results(study: str) -> bool:
    """Whether the study has a trained model, or a checkpoint of one."""
    return any(Path("results", study).rglob("*.safetensors"))


def _has_read(study: str, text: Text) -> bool:
    """Whether the study harvested exactly these files, wherever they lay then."""
    receipts = map(Receipt.read, Path("work", study, "harvest").glob("*/.shard-0.jsonl.receipt"))
    harvested = {entry.digest for receipt in receipts if receipt for entry in receipt.inputs.get("text", ())}
    return harvested == {text.fingerprint().digest}
