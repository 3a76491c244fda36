"""Writing the example's videos, subtitles, transcripts and reference trees."""

import itertools
import random
from collections.abc import Callable, Iterable
from pathlib import Path

import ffmpeg
import numpy as np
import pysubs2
from nltk import Tree
from tqdm import tqdm

from vidgram.base.errors import InputError
from vidgram.base.files import atomic
from vidgram.example import ambiguous, language, scenes
from vidgram.example.scenes import SIDE, Figure, draw
from vidgram.example.settings import BENCHMARKS, ExampleSettings
from vidgram.media.programs import locate, require

FPS = 4
FRAMES_PER_WORD = 2
_WORD_MS = 1000 * FRAMES_PER_WORD // FPS

_WORLDS = {
    "phrases": (language.sample_derivation, language.format_reference, scenes.stage),
    "ambiguous": (ambiguous.sample_derivation, ambiguous.format_reference, ambiguous.stage),
}

_README = """\
Everything in this folder is synthetic. vidgram generated it from a small known grammar, with seed {seed}.
Scores on it show that the pipeline works. They say nothing about real language or real video.

videos/       coloured shapes that move as each sentence says, while it is said
subtitles/    the narration, in cues that ignore sentence boundaries
transcripts/  other sentences, which have no video
references/   the generating grammar's trees, for sentences found in no subtitle or transcript
"""


def generate_example(folder: Path, settings: ExampleSettings) -> None:
    """Create `folder`, with `videos/`, `subtitles/`, `transcripts/`, `references/` and `README.txt`."""
    require("ffmpeg")
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} already holds files. Remove it, or generate the example elsewhere.")
    sample_derivation, format_reference, stage = _WORLDS[settings.world]
    said: set[tuple[str, ...]] = set()

    def narrate(rng: random.Random) -> list[Tree]:
        trees = [sample_derivation(rng) for _ in range(settings.sentences_per_video)]
        said.update(tuple(tree.leaves()) for tree in trees)
        return trees

    with atomic(folder) as partial:
        _write(partial / "README.txt", [_README.format(seed=settings.seed)])
        (partial / "videos").mkdir()
        for name in tqdm([f"shapes{n:03}" for n in range(settings.videos)], "Example videos", disable=None):
            rng = random.Random(f"{settings.seed} {name}")
            trees = narrate(rng)
            _write(partial / "subtitles" / f"{name}.en.srt", [_subtitles(trees, rng)])
            _film(trees, stage, partial / "videos" / f"{name}.mp4", rng)
        for name in (f"talk{n:03}" for n in range(settings.transcripts)):
            trees = narrate(random.Random(f"{settings.seed} {name}"))
            lines = (" ".join(tree.leaves()).capitalize() + ".\n" for tree in trees)
            _write(partial / "transcripts" / f"{name}.txt", lines)
        for name, start in zip(BENCHMARKS, ("S_description", "S_instruction"), strict=True):
            rng = random.Random(f"{settings.seed} {name}")
            drawn = (sample_derivation(rng, start) for _ in itertools.count())
            unseen = (format_reference(tree) + "\n" for tree in drawn if tuple(tree.leaves()) not in said)
            path = partial / "references" / f"{name}.trees"
            _write(path, itertools.islice(unseen, settings.benchmark_sentences))


def _write(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(lines), encoding="utf-8")


def _subtitles(trees: list[Tree], rng: random.Random) -> str:
    """SubRip, with cues of 4 to 9 words wherever the sentences end."""
    words = " ".join(" ".join(tree.leaves()) + "." for tree in trees).split()
    cues, start = pysubs2.SSAFile(), 0
    while start < len(words):
        end = min(start + rng.randint(4, 9), len(words))
        cues.append(pysubs2.SSAEvent(start * _WORD_MS, end * _WORD_MS, " ".join(words[start:end])))
        start = end
    return cues.to_string("srt")


def _film(trees: list[Tree], stage: Callable[..., list[Figure]], path: Path, rng: random.Random) -> None:
    frames = np.concatenate([draw(stage(tree, len(tree.leaves()) * FRAMES_PER_WORD, rng)) for tree in trees])
    write_video(frames, path, FPS)


def write_video(frames: np.ndarray, path: Path, fps: int) -> None:
    """Encode what `draw` gave."""
    source = ffmpeg.input("pipe:", format="rawvideo", pix_fmt="rgb24", s=f"{SIDE}x{SIDE}", framerate=fps)
    # One thread, because x264's output depends on how many it has.
    command = source.output(f"file:{path}", vcodec="libx264", pix_fmt="yuv420p", preset="ultrafast", crf=14, threads=1)
    try:
        command.global_args("-v", "error").run(locate("ffmpeg"), input=frames.tobytes(), quiet=True)
    except ffmpeg.Error as error:
        raise InputError(f"ffmpeg could not write {path.name}: {error.stderr.decode().strip()}") from error
