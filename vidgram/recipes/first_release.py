"""Resuming a `vidgram train` that the first release began.

Its checkpoint knows its sentences and settings only by a digest, so both must be made just as they were then.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from vidgram.base.run_files import CHECKPOINT
from vidgram.harvest.inputs import read_text
from vidgram.text.sentences import Sentence
from vidgram.text.tokens import CLITICS, MAX_LETTERS
from vidgram.training.checkpoints import is_of_first_release

NOTE = ".begun-by-the-first-release"
"""A file in the run's folder, since the next checkpoint will be of today's form."""
MAX_WORDS = 39

_HAN = re.compile(r"([\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af]+)([^\w\s]*)")


def has_begun(output: Path) -> bool:
    return (output / NOTE).exists() or is_of_first_release(output / CHECKPOINT)


def read_sentences(path: Path, language: str, tokenized: bool) -> Iterator[Sentence]:
    import rjieba
    import spacy

    tokenizer, videos = spacy.blank("xx" if language == "zh" else language).tokenizer, 0
    for sentence in read_text(path, language, tokenized=True):
        is_plain = sentence.id.startswith(f"{path}, line ") and sentence.video.isdigit() and path.suffix != ".jsonl"
        if tokenized or not is_plain:
            yield sentence
            continue
        text = unicodedata.normalize("NFC", " ".join(sentence.words))
        words: list[str] = []
        if language == "zh":
            text = _HAN.sub(lambda run: f" {' '.join(rjieba.cut(run[1]))}{run[2]} ", text)
        for word in text.lower().split():
            is_whole = word in CLITICS or len(word) > MAX_LETTERS
            words += [word] if is_whole else [token.text for token in tokenizer(word) if not token.is_punct]
        videos += bool(words)
        yield replace(sentence, words=tuple(words), video=str(videos))
