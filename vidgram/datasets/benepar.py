"""Reference trees from Benepar (section 4.2). This runs in the environment of envs/benepar.yaml."""

import logging
import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from vidgram.base.errors import InputError
from vidgram.evaluation.trees import Span, Tree, write_trees
from vidgram.text.sentences import read_sentences

log = logging.getLogger(__name__)

Words = tuple[str, ...]

_BATCH = 64
# Benepar fails on a word of which its tokenizer keeps nothing, such as a zero-width space.
_INVISIBLE_WORD = "_"


def parse_references(sentences_path: Path, model: str | Path, output: Path) -> dict[str, int]:
    """Write one tree a line, in the order of the sentences and with their words. Return the counts.

    `model` is a folder, or the name of an installed Benepar model. A sentence that is empty, or that Benepar
    refuses (over 510 words, say), gets a tree without phrases, so that later trees keep their places.
    """
    sentences = list(read_sentences(sentences_path))
    if not sentences:
        raise InputError(f"{sentences_path} holds no sentence.")
    parser = _load(model)
    ids = {sentence.words: sentence.id for sentence in sentences if sentence.words}
    # Sentences of like length waste the least on padding.
    distinct = sorted(ids, key=len)
    parsed: dict[Words, Tree] = {}
    with tqdm(total=len(distinct), desc="Benepar", unit="sentence", disable=None) as progress:
        for first in range(0, len(distinct), _BATCH):
            batch = distinct[first : first + _BATCH]
            parsed |= _parse(parser, batch, ids)
            progress.update(len(batch))
    if not parsed:
        raise InputError(f"Benepar could parse none of the sentences of {sentences_path}.")

    write_trees((parsed.get(sentence.words, Tree(sentence.words, ())) for sentence in sentences), output)
    counts = {
        "sentences": len(sentences),
        "distinct": len(distinct),
        "empty": sum(not sentence.words for sentence in sentences),
        "refused": sum(sentence.words in ids and sentence.words not in parsed for sentence in sentences),
    }
    log.info("%s: %s", output, ", ".join(f"{count:,} {name}" for name, count in counts.items()))
    return counts


def _load(model: str | Path) -> Any:
    try:
        import benepar
        import transformers
    except ImportError as error:
        raise InputError(
            f"Benepar is not installed ({error}). Run with --use-conda, or supply a file of reference trees."
        ) from error
    if int(transformers.__version__.split(".")[0]) >= 5:
        raise InputError("Benepar needs transformers below version 5. Run with --use-conda.")
    from vidgram.neural.hardware import choose

    # Benepar takes a GPU if it finds one, and would not tell that a job's GPU is unusable.
    choose()
    try:
        return benepar.Parser(str(model), batch_size=_BATCH)
    except (OSError, ValueError, KeyError, AttributeError, RuntimeError, pickle.UnpicklingError) as error:
        raise InputError(f"{model} is not a Benepar model that loads: {error}") from error
    except LookupError as error:
        raise InputError(
            f"{model} is neither a folder nor an installed Benepar model. Name the folder of an unpacked "
            "model, or install one with benepar.download."
        ) from error


def _parse(parser: Any, batch: Sequence[Words], ids: dict[Words, str]) -> dict[Words, Tree]:
    """The trees of those sentences that Benepar accepts."""
    visible = [["".join(filter(str.isprintable, word)).strip() or _INVISIBLE_WORD for word in words] for words in batch]
    try:
        trees = list(parser.parse_sents(visible))
    except (ValueError, AssertionError, RuntimeError) as error:
        # Running out of memory is a RuntimeError too, and is no fault of the sentence.
        if isinstance(error, RuntimeError) and not isinstance(error.__cause__, StopIteration):
            raise
        if len(batch) > 1:
            return {words: tree for one in batch for words, tree in _parse(parser, [one], ids).items()}
        log.warning("Benepar refused sentence %s, which gets no phrases: %r", ids[batch[0]], error)
        return {}
    return {
        words: Tree(words, tuple(_spans(tree, 0)), tuple(tag for _, tag in tree.pos()))
        for words, tree in zip(batch, trees, strict=True)
    }


def _spans(node: Any, start: int) -> list[Span]:
    """The phrases of an NLTK tree whose first word is at `start`, from the root down."""
    if isinstance(node[0], str):
        return []
    inner, end = [], start
    for child in node:
        inner += _spans(child, end)
        end += len(child.leaves())
    return [Span(start, end, node.label()), *inner]
