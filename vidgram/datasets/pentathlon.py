"""The Video Pentathlon's releases of DiDeMo, YouCook2 and MSR-VTT: the paper's splits and in-domain experts."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from vidgram.base.errors import InputError
from vidgram.base.files import lines_of
from vidgram.media.archives import open_members, unpack
from vidgram.media.pickles import read_pickle

SPLITS = {
    "train": ("challenge-release-1", ("train_list.txt", "val_list.txt")),
    "val": ("challenge-release-1", ("public_server_val.txt",)),
    "test": ("challenge-release-2", ("public_server_test.txt",)),
}
"""Each split's release, and the lists of its videos. The paper trains on the challenge's validation list too."""

_CAPTIONS = "raw-captions.pkl"
_EXPERTS = {
    "resnext": ("resnext101_32x48d-{}-logits.pickle",),
    "senet": ("senet154-{}-logits.pickle",),
    "i3d": ("i3d-{}-logits.pickle",),
    "r2p1d": ("r2p1d-ig65m-{}-logits.pickle",),
    "s3dg": ("s3dg-{}-logits.pickle",),
    "scene": ("densenet161-{}-logits.pickle",),
    "audio": ("vggish-audio-raw.pickle", "vggish-raw.pickle", "Audio_MSRVTT_new.pickle"),
    "ocr": ("ocr-feats.pkl", "ocr-w2v.pkl", "ocr-raw.pickle"),
    "face": ("face-avg.pickle", "facefeats-avg.pickle"),
    "speech": ("stt_w2v.pickle", "speech-w2v.pickle"),
}
"""The files that MMC-PCFG (Zhang et al. 2021) read. A benchmark has at most one of an expert's names."""


def unpack_release(archive: Path, folder: Path) -> None:
    """Create `folder` with the lists, captions and experts that vidgram reads, in one pass over the archive."""
    lists = [name for _, names in SPLITS.values() for name in names]
    experts = {name for expert in _EXPERTS for pooled in (False, True) for name in _expert_files(expert, pooled)}
    unpack(archive, folder, [_CAPTIONS, *lists, *sorted(experts)])


def read_split(release: Path, split: str) -> Iterator[tuple[str, str, str]]:
    """The id, video and text of each caption, in the order of the lists. A release is an archive or a folder."""
    if split not in SPLITS:
        raise InputError(f"The Pentathlon has no split {split!r}. It has {', '.join(SPLITS)}.")
    place, listed, captions = _find_split(release, split)
    for entry in listed:
        if entry not in captions:
            raise InputError(f"{place} has no captions for {entry}, which is listed in {split}.")
        # The lists and captions may give a video's file ending. The experts never do.
        video = entry.rsplit(".", 1)[0]
        if not isinstance(captions[entry], list | tuple) or not all(map(_is_tokens, captions[entry])):
            raise InputError(f"{place}: the captions of {entry} are not lists of words.")
        for number, tokens in enumerate(captions[entry]):
            # The paper's code mends this one slip before it parses the reference trees.
            text = " ".join("wall can" if token == "wallcan" else token for token in tokens)
            yield f"{video}:{number}", video, text


def read_expert(release: Path, expert: str, pooled: bool) -> tuple[str, dict[str, Any]]:
    """The file's place, for messages, and each video's array, or NaN where the expert found nothing."""
    names = _expert_files(expert, pooled)
    with open_members(release, names) as members:
        found = {f"{release}/{name}": read_pickle(stream, f"{release}/{name}") for name, stream in members}
    if not found:
        raise InputError(
            f"{release} has no expert {expert} ({' or '.join(names)}). The experts are in release 1, "
            "and YouCook2 has no scene, face or speech."
        )
    (place, features), *others = found.items()
    if others:
        raise InputError(f"Both {place} and {others[0][0]} hold the expert {expert}. Name one benchmark's release.")
    return place, _by_video(features, place)


def _expert_files(expert: str, pooled: bool) -> list[str]:
    return [name.format("avg" if pooled else "fixed_seg") for name in _EXPERTS[expert]]


def _find_split(path: Path, split: str) -> tuple[str, list[str], dict[str, Any]]:
    """The place of a split's captions, its videos, and the captions. Each release has captions of its own."""
    release, lists = SPLITS[split]
    needed = (_CAPTIONS, *lists)
    files: dict[PurePosixPath, Any] = {}
    with open_members(path, needed) as members:
        for name, stream in members:
            place = f"{path}/{name}"
            files[name] = read_pickle(stream, place) if name.name == _CAPTIONS else list(lines_of(stream, place))
    match sorted({name.parent for name in files if all(name.with_name(other) in files for other in needed)}):
        case [folder]:
            place = f"{path}/{folder / _CAPTIONS}"
            listed = [line.strip() for name in lists for line in files[folder / name] if line.strip()]
            return place, listed, _by_video(files[folder / _CAPTIONS], place)
        case [one, other, *_]:
            raise InputError(f"{path} holds a {split} split in {one} and in {other}. Name one benchmark's release.")
    raise InputError(
        f"The {split} split needs the Pentathlon's {release}, with {' and '.join(lists)} beside {_CAPTIONS}. "
        f"They are not in {path}."
    )


def _by_video(content: Any, place: str) -> dict[str, Any]:
    if not isinstance(content, dict):
        raise InputError(f"{place} holds a {type(content).__name__}, and not a dictionary of videos.")
    return content


def _is_tokens(caption: Any) -> bool:
    return isinstance(caption, list | tuple) and all(isinstance(token, str) for token in caption)
