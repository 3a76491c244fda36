"""The slow tests create envs/benepar.yaml with conda, or use the environment in VIDGRAM_BENEPAR_ENV."""

import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from vidgram.base.errors import InputError
from vidgram.datasets.benepar import parse_references
from vidgram.evaluation.trees import read_trees
from vidgram.text.sentences import Sentence, write_sentences

ROOT = Path(__file__).resolve().parents[2]
BUILDER = ROOT / "tests/tiny_benepar.py"
PARSE = """
import json, sys
from pathlib import Path
from vidgram.datasets.benepar import parse_references
print(json.dumps(parse_references(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))))
"""


def save(folder, word_lists):
    sentences = (Sentence(f"s{n}", "v", None, None, tuple(words)) for n, words in enumerate(word_lists))
    write_sentences(sentences, folder / "captions.jsonl")
    return folder / "captions.jsonl"


def test_a_missing_benepar_names_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "benepar", None)
    with pytest.raises(InputError, match="--use-conda"):
        parse_references(save(tmp_path, [["stir"]]), "benepar_en3", tmp_path / "out")


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    if not (prefix := os.environ.get("VIDGRAM_BENEPAR_ENV")):
        if not shutil.which("conda"):
            pytest.skip("needs conda, or VIDGRAM_BENEPAR_ENV")
        prefix = tmp_path_factory.mktemp("conda") / "benepar"
        subprocess.run(["conda", "env", "create", "-qp", prefix, "-f", ROOT / "envs/benepar.yaml"], check=True)
    return Path(prefix) / "bin/python"


@pytest.fixture(scope="module")
def model(python, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    subprocess.run([python, BUILDER, folder], check=True)
    return folder


def parse(python, sentences, model, output):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    command = [python, "-c", PARSE, sentences, model, output]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.slow
def test_every_sentence_gets_a_tree_in_its_place(python, model, tmp_path):
    learnt = runpy.run_path(str(BUILDER))["TREES"]
    (tmp_path / "learnt").write_text("\n".join(learnt))
    known = [tree.words for tree in read_trees(tmp_path / "learnt")]
    awkward = [(), ("stir",), ("a", "[", "man", "\u200b"), ("a",) * 511]
    word_lists = [known[1], *awkward, *known]

    done = parse(python, save(tmp_path, word_lists), model, tmp_path / "out")

    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {"sentences": 8, "distinct": 6, "empty": 1, "refused": 1}
    assert "refused sentence s4" in done.stderr
    assert [tree.words for tree in read_trees(tmp_path / "out")] == word_lists
    lines = (tmp_path / "out").read_text().splitlines()
    assert [lines[0], *lines[-3:]] == [learnt[1], *learnt]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "message"), [("absent", "neither a folder"), (".", "not a Benepar model")])
def test_a_bad_model_is_named(python, tmp_path, name, message):
    done = parse(python, save(tmp_path, [["stir"]]), tmp_path / name, tmp_path / "out")
    assert message in done.stderr.partition("errors.InputError")[2]
    assert not (tmp_path / "out").exists()
