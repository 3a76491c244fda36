"""The public speech and prose from which the English punctuator learns, and on which it is scored."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np

from vidgram.base.files import atomic, read_lines
from vidgram.media.archives import open_members
from vidgram.punctuators.examples import COMMA, END, NOTHING, UNKNOWN, Example, labelled, without_repeats
from vidgram.punctuators.timing import timing_features
from vidgram.subtitles.report import HarvestReport
from vidgram.subtitles.settings import HarvestSettings
from vidgram.subtitles.speech import Speech, read_speech, transcribe
from vidgram.subtitles.tracks import Track
from vidgram.text.boundaries import is_punctuated, marked_ends, needs_marks
from vidgram.text.selection import Selection, stable_hash

_SETTINGS = HarvestSettings()
_TAG = re.compile(r"_[^_\s]+(?=\s|$)")
_DETACHED = re.compile(r" +(?=[;:])")
_CONLLU_TEXT = re.compile(r"^# text = (.*)$", re.MULTILINE)
_MIN_WORDS = 20
_LONGEST_MISMATCH = 3
_MIN_AGREEMENT = 0.7
_COOKING_SHARE = 0.1
_PARTS = {"held-out": 5, "development": 4, "timing": 20, "training": 71}
"""Percent of the videos and documents. A video's transcript and its captions fall into the same part."""


def gather(sources: Mapping[str, Path], output: Path) -> None:
    """Write the examples as JSON Lines, each with its part and its corpus. `sources` go by their registry names."""
    spoken = list(transcripts(sources["farming-transcripts"], title_lines=3))
    learnt = {
        "transcripts": map(without_repeats, spoken),
        "captions": captions(sources["farming-subtitles"], spoken),
        "masc": masc(sources["masc"]),
        "movie reviews": paragraphs(sources["movie-reviews"]),
        "state of the union": paragraphs(sources["state-of-the-union"]),
    }
    rows = [(corpus, _part(example.name), example) for corpus, examples in learnt.items() for example in examples]
    rows += [(f"gum {example.name.split('_')[1]}", "unseen", example) for example in conllu(sources["gum"])]
    rows += [("cooking", "unseen", one) for one in transcripts(sources["cooking-transcripts"], share=_COOKING_SHARE)]
    with atomic(output) as partial, partial.open("w", encoding="utf-8") as file:
        for corpus, part, (name, words, labels, timing) in rows:
            features = None if timing is None else timing.astype(float).round(3).tolist()
            if len(words) >= _MIN_WORDS:
                print(json.dumps([part, corpus, name, words, labels.tolist(), features]), file=file)


def read_part(path: Path, part: str) -> dict[str, list[Example]]:
    """The examples of one part that `gather` wrote, by corpus, in a shuffled order that never changes."""
    corpora: dict[str, list[Example]] = {}
    for line in read_lines(path):
        if line.startswith(f'["{part}"'):
            _, corpus, name, words, labels, features = json.loads(line)
            timing = None if features is None else np.array(features, dtype=np.float32)
            corpora.setdefault(corpus, []).append(Example(name, words, np.array(labels), timing))
    for examples in corpora.values():
        examples.sort(key=lambda example: stable_hash(example.name, "punctuator's order"))
    return corpora


def timed(captions: Speech) -> Example:
    """English captions with their own marks as labels."""
    example = labelled(captions.video, captions.words, marked_ends(captions.words))
    return example._replace(timing=timing_features(captions, example.words))


def aligned(captions: Speech, transcript: Example) -> Example | None:
    """Unpunctuated captions with the labels of a transcript of the same video. None if the two differ too much."""
    example = timed(captions)
    labels = np.full(len(example.words), UNKNOWN)
    matcher = SequenceMatcher(None, example.words, transcript.words)
    for change, first, stop, their_first, their_stop in matcher.get_opcodes():
        theirs = transcript.labels[their_first:their_stop]
        if change == "equal":
            labels[first:stop] = theirs
        elif max(stop - first, len(theirs)) > _LONGEST_MISMATCH or not np.isin(theirs[:-1], (NOTHING, COMMA)).all():
            labels[max(first - 1, 0) : stop] = UNKNOWN
        elif first < stop:
            # Words that the transcript leaves out, such as "um", belong to the sentence that follows.
            labels[first:stop] = NOTHING
            labels[stop - 1] = theirs[-1] if len(theirs) else NOTHING
        elif first and theirs[-1] == END:
            labels[first - 1] = END
    return example._replace(labels=labels) if np.mean(labels != UNKNOWN) >= _MIN_AGREEMENT else None


def _part(name: str) -> str:
    return [part for part, percent in _PARTS.items() for _ in range(percent)][stable_hash(name, "held out") % 100]


def transcripts(path: Path, title_lines: int = 0, share: float = 1.0) -> Iterator[Example]:
    """The punctuated English ones."""
    settings = HarvestSettings(title_lines=title_lines)
    for speech in read_speech([path], settings, HarvestReport(), Selection(share=share)):
        ends = marked_ends(speech.words)
        if len(ends) >= _MIN_WORDS and is_punctuated(ends, _SETTINGS.words_per_mark):
            yield labelled(speech.video, speech.words, ends)


def captions(path: Path, of_videos: Iterable[Example]) -> Iterator[Example]:
    """Timed captions, labelled by their own marks or else by those of their video's transcript."""
    known = {transcript.name: transcript for transcript in of_videos}
    for speech in read_speech([path], _SETTINGS, HarvestReport()):
        example = None
        if not needs_marks(marked_ends(speech.words), _SETTINGS.words_per_mark):
            example = timed(speech)
        elif speech.video in known:
            example = aligned(speech, known[speech.video])
        if example and example.timing is not None:
            yield example


def masc(path: Path) -> Iterator[Example]:
    """A sentence a line, each word with its tag."""
    return _documents(path, ["spoken/*.txt", "written/*.txt"], lambda text: _TAG.sub("", text).splitlines())


def paragraphs(path: Path) -> Iterator[Example]:
    """One or more sentences a line."""
    return _documents(path, ["*.txt"], str.splitlines)


def conllu(path: Path) -> Iterator[Example]:
    return _documents(path, ["*.conllu"], _CONLLU_TEXT.findall)


def _documents(path: Path, patterns: list[str], lines_of: Callable[[str], list[str]]) -> Iterator[Example]:
    """The marks decide where sentences end. Lines that do not end in one, such as headings, are left out."""
    with open_members(path, patterns) as members:
        for name, stream in members:
            words: list[str] = []
            ends: list[bool] = []
            # A few speeches are in older encodings, which differ from UTF-8 only in quotation marks and dashes.
            for line in lines_of(stream.read().decode(errors="ignore")):
                track = Track(name.stem, str(name), _DETACHED.sub("", line))
                said = transcribe(track, _SETTINGS, HarvestReport()).words
                if said and (marked := marked_ends(said))[-1]:
                    words += said
                    ends += marked
            if len(words) >= _MIN_WORDS:
                yield without_repeats(labelled(name.stem, words, ends))
