"""Sentences about like things as a teacher. A run of words that two of them share, and no more, tends to be a phrase.

A sentence's companions are the sentences of other videos' clips: those that look most alike, or share most rare words.
"""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy import sparse

from vidgram.base.errors import InputError
from vidgram.teachers.teacher import Lesson, Teacher

_STEM = 4
"""Words count as equal if so many leading letters are, which ignores endings without knowing the language."""
_READ = 1024

log = logging.getLogger(__name__)

Run = tuple[int, ...]


class _Text:
    """The lesson's sentences as stems, and their clips. A clip is an interval of a video."""

    def __init__(self, lesson: Lesson, per_clip: int | None) -> None:
        stems = np.unique([word[:_STEM] for word in lesson.dataset.words], return_inverse=True)[1]
        self.stems = int(stems.max()) + 1
        self.sentences = [stems[tokens] for _, tokens in lesson.tokens()]
        groups: dict[tuple, list[int]] = {}
        for place, sentence in enumerate(lesson.sentences):
            groups.setdefault((sentence.video, sentence.start, sentence.end), []).append(place)
        self.offered = [places[:per_clip] for places in groups.values()]
        """For each clip, the sentences that may be companions."""
        self.videos = np.unique([video for video, _, _ in groups], return_inverse=True)[1]
        self.clip_of = np.zeros(len(self.sentences), int)
        for clip, places in enumerate(groups.values()):
            self.clip_of[places] = clip

    def counts(self, groups: Sequence[Sequence[int]]) -> sparse.csr_array:
        """(groups, stems), for groups of sentences."""
        stems = [np.concatenate([self.sentences[place] for place in group]) for group in groups]
        rows = np.arange(len(groups)).repeat(list(map(len, stems)))
        return sparse.csr_array((np.ones(len(rows)), (rows, np.concatenate(stems))), (len(groups), self.stems))

    def holders(self, runs: set[Run]) -> Counter[Run]:
        """For each of these runs and their beginnings, how many clips offer a sentence with it."""
        wanted = {run[:end] for run in runs for end in range(2, len(run) + 1)}
        counts: Counter[Run] = Counter()
        for places in self.offered:
            held = set()
            for words in (tuple(self.sentences[place].tolist()) for place in places):
                for start in range(len(words) - 1):
                    for end in range(start + 2, len(words) + 1):
                        if words[start:end] not in wanted:
                            break
                        held.add(words[start:end])
            counts.update(held)
        return counts


class _Companions(Teacher):
    """A span scores log(1 + companions that share it) x log(clips / clips that have its words) / 4.

    Each sentence gets so many `companions`, and a clip gives at most `per_clip` of them.
    """

    prior = ""

    def __init__(self, companions: int = 60, per_clip: int | None = None) -> None:
        for name, value in ("companions", companions), ("per_clip", 1 if per_clip is None else per_clip):
            if not (isinstance(value, int) and value >= 1):
                raise InputError(f"A teacher's {name} must be a whole number, 1 or more, not {value!r}.")
        self.companions, self.per_clip = companions, per_clip

    def span_scores(self, lesson: Lesson) -> Iterator[tuple[str, np.ndarray]]:
        text = _Text(lesson, self.per_clip)
        clips = math.ceil(self.companions / min(map(len, text.offered)))
        shared = []
        for words, near in zip(text.sentences, self._clips_near(lesson, text, clips), strict=True):
            places = [place for clip in near.tolist() for place in text.offered[clip]][: self.companions]
            counts = shared_runs(words, [text.sentences[place] for place in places])
            shared.append([(*span, tuple(words[slice(*span)].tolist()), count) for span, count in counts.items()])
        log.info("%d of %d sentences share a run with a companion.", sum(map(bool, shared)), len(shared))
        holders = text.holders({run for spans in shared for _, _, run, _ in spans})
        for sentence, spans in zip(lesson.sentences, shared, strict=True):
            table = np.zeros((len(sentence.words) + 1,) * 2, np.float32)
            for start, end, run, count in spans:
                table[start, end] = math.log(1 + count) * math.log(len(text.offered) / holders[run]) / 4
            yield sentence.id, table

    def _clips_near(self, lesson: Lesson, text: _Text, count: int) -> Iterable[np.ndarray]:
        """For each sentence, up to `count` clips of other videos, the nearest first."""
        raise NotImplementedError


class Pictures(_Companions):
    """A clip's vector joins each encoder's mean row, centred and of unit length."""

    description = "the sentences of clips that look alike"
    text_control = "words"

    def _clips_near(self, lesson: Lesson, text: _Text, count: int) -> Iterable[np.ndarray]:
        from vidgram.teachers.neighbours import nearest

        if not lesson.clips:
            raise InputError("The teacher pictures needs video features. Name the system's encoders in a study.")
        numbers, parts = lesson.numbers[[places[0] for places in text.offered]], []
        for source in lesson.clips:
            blocks = np.split(numbers, range(_READ, len(numbers), _READ))
            means = np.concatenate([source[block].mean(1) for block in blocks])
            means -= means.mean(0)
            parts.append(means / np.linalg.norm(means, axis=1, keepdims=True).clip(1e-12))
        found = nearest(np.hstack(parts) / len(parts) ** 0.5, text.videos, count)
        return (found[clip][found[clip] >= 0] for clip in text.clip_of)


class Words(_Companions):
    """The control for `Pictures` that reads text alone."""

    reads_clips = False
    description = "the sentences of clips that share rare words"

    def _clips_near(self, lesson: Lesson, text: _Text, count: int) -> Iterable[np.ndarray]:
        from vidgram.teachers.neighbours import sharing_words

        asked = text.counts([[place] for place in range(len(text.sentences))])
        return sharing_words(asked, text.counts(text.offered), (text.videos[text.clip_of], text.videos), count)


def shared_runs(words: np.ndarray, companions: Sequence[np.ndarray]) -> Counter[tuple[int, int]]:
    """For spans of two words or more, but the whole sentence: the companions that have it with neither neighbour."""
    gap = np.array([-1])
    strung = np.concatenate([gap, *(part for companion in companions for part in (companion, gap))])
    # [i, j]: how many words agree, counting back from words[i - 1] and strung[j].
    runs = np.zeros((len(words) + 2, len(strung)), np.int16)
    for end, agrees in enumerate(words[:, None] == strung[1:], 1):
        runs[end, 1:] = (runs[end - 1, :-1] + 1) * agrees
    lengths = runs[:-1, :-1]
    ends, places = ((lengths >= 2) & (lengths < len(words)) & (runs[1:, 1:] == 0)).nonzero()
    columns = ends - lengths[ends, places], ends, (strung < 0).cumsum()[places]
    return Counter(found[:2] for found in set(zip(*(column.tolist() for column in columns), strict=True)))
