import itertools
import random
import re
from collections import Counter

import numpy as np
import pytest
from nltk import Tree

from vidgram.base.errors import InputError
from vidgram.example.generate import FPS, generate_example
from vidgram.example.language import GRAMMAR, WORDS, format_reference, sample_derivation
from vidgram.example.scenes import stage
from vidgram.example.settings import BENCHMARKS, ExampleSettings
from vidgram.media.probe import measure_duration
from vidgram.media.settings import DecodingSettings
from vidgram.video.frames import decode

SMALL = ExampleSettings(videos=2, sentences_per_video=60, transcripts=2, benchmark_sentences=100)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example") / "data"
    generate_example(folder, SMALL)
    return folder


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def timed_words(path):
    """Each word with the middle of its equal share of its cue."""
    for cue in path.read_text().strip().split("\n\n"):
        _, times, text = cue.split("\n")
        start, end = np.reshape(re.findall(r"\d+", times), (2, 4)).astype(int) @ [3600, 60, 1, 0.001]
        words = text.split()
        yield from zip(words, np.linspace(start, end, 2 * len(words) + 1)[1::2], strict=True)


def test_the_seed_decides_every_byte(example, tmp_path):
    generate_example(tmp_path / "same", SMALL)
    generate_example(tmp_path / "other", SMALL.model_copy(update={"seed": 1}))
    first, other = contents(example), contents(tmp_path / "other")
    assert contents(tmp_path / "same") == first
    assert len(first) == 9
    assert all(other[name] != first[name] for name in first)


def test_a_folder_with_files_is_left_alone(example):
    before = contents(example)
    with pytest.raises(InputError, match="already holds files"):
        generate_example(example, SMALL)
    assert contents(example) == before


def test_benchmarks_are_held_out_and_differ_in_character(example):
    transcripts = "".join(path.read_text() for path in example.glob("transcripts/*.txt")).lower().splitlines()
    labels = set()
    for name in BENCHMARKS:
        trees = list(map(Tree.fromstring, (example / f"references/{name}.trees").read_text().splitlines()))
        assert len(trees) == 100
        assert not {" ".join(tree.leaves()) + "." for tree in trees} & set(transcripts)
        assert {"NP" in [child.label() for child in tree] for tree in trees} == {name == "descriptions"}
        labels |= {node.label() for tree in trees for node in tree.subtrees()}
    assert labels == {"S", "NP", "VP", "PP", "SBAR", "ADJP", "ADVP", "XX"}


def test_a_colour_is_on_screen_while_it_is_said(example):
    video = example / "videos/shapes001.mp4"
    words = list(timed_words(example / "subtitles/shapes001.en.srt"))
    duration = measure_duration(video, 60)
    assert duration == words[-1][1] + 0.25
    frames = np.stack(list(decode(video, duration, FPS, DecodingSettings())))
    lit = {"red": [1, 0, 0], "green": [0, 1, 0], "yellow": [1, 1, 0]}
    shown = [
        ((frames[int(time * FPS)] > 100) == lit[word]).all(2).sum() > 10
        for (word, time), (following, _) in itertools.pairwise(words)
        if word in lit and following.rstrip(".") in WORDS["shape"].split()
    ]
    # A figure is sometimes hidden by another, or has been repainted.
    assert len(shown) > 10
    assert np.mean(shown) > 0.8


def test_every_rule_is_used_and_every_sentence_can_be_staged():
    rng, used = random.Random(0), set()
    for start in ["S"] * 1000 + ["S_clause"] * 50:
        tree = sample_derivation(rng, start)
        words = tree.leaves()
        used |= {(rule.lhs(), rule.rhs()) for rule in tree.productions()}
        assert 3 <= len(words) <= 14
        assert Tree.fromstring(format_reference(tree)).leaves() == words
        shapes = [word for word in words if word in WORDS["shape"].split()]
        staged = Counter(figure.shape for figure in stage(tree, 6, rng))
        assert staged >= Counter(shapes)
        assert staged.total() == len(shapes) + sum(word in WORDS["pronoun"].split() for word in words)
    assert used == {(rule.lhs(), rule.rhs()) for rule in GRAMMAR.productions()}
