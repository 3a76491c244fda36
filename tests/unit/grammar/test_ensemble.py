"""Several grammars parse as one, in Python, on the command line and in spaCy."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import spacy
import torch

import vidgram
from tests.models import SMALL, WORDS
from tests.unit.grammar.test_component import phrases, pipeline
from vidgram.base.errors import InputError
from vidgram.cli import main
from vidgram.evaluation.trees import MAX_PARSED_WORDS
from vidgram.grammar import ensemble
from vidgram.grammar.family import new_grammar
from vidgram.grammar.names import Names, write_names
from vidgram.grammar.parser import Parser
from vidgram.grammar.saved import read_description, save_grammar
from vidgram.grammar.settings import GrammarSettings
from vidgram.text.vocabulary import Vocabulary

MEMBERS = ["a", "b", "c"]
SENTENCES = [[f"w{word}" for word in np.random.default_rng(n).integers(35, size=2 + n % 6)] for n in range(24)]
TEXT = "".join(" ".join(words) + "\n" for words in SENTENCES)


def save(name, settings, words, language="en"):
    torch.manual_seed(ord(name[0]))
    Path(name).mkdir()
    save_grammar(Path(name), new_grammar(len(words), settings), Vocabulary(words), language)


@pytest.fixture(autouse=True)
def members(tmp_path, monkeypatch):
    """They differ in family, size and vocabulary."""
    monkeypatch.chdir(tmp_path)
    save("a", SMALL, WORDS)
    save("b", GrammarSettings(family="factored", nonterminals=7, preterminals=9, symbol_size=8), WORDS[::-2])
    save("c", GrammarSettings(family="simple", nonterminals=3, preterminals=5, symbol_size=8), WORDS[:20], "eng")
    Path("text.txt").write_text(TEXT)


def all_trees(start, end):
    if end - start == 1:
        return [[]]
    halves = ((all_trees(start, cut), all_trees(cut, end)) for cut in range(start + 1, end))
    return [[(start, end), *left, *right] for lefts, rights in halves for left in lefts for right in rights]


def brackets(grammars):
    return "".join(tree.brackets() + "\n" for tree in vidgram.load(grammars).parse(SENTENCES))


@pytest.mark.parametrize("cells", [1, 200, 2**19])
def test_the_tree_is_the_heaviest_of_all_under_the_mean_marginals(monkeypatch, cells):
    monkeypatch.setattr(ensemble, "_CELLS", cells)
    parser, alone = vidgram.load(MEMBERS), [vidgram.load(name).span_marginals(SENTENCES) for name in MEMBERS]
    found = zip(parser.parse_with_marginals(SENTENCES), parser.span_marginals(SENTENCES), *alone, strict=True)
    for (tree, probabilities), marginals, *tables in found:
        mean = np.mean(tables, 0)
        assert marginals == pytest.approx(mean, abs=1e-5)
        assert probabilities == pytest.approx([mean[span[:2]] for span in tree.spans], abs=1e-5)
        heaviest = max(sum(mean[span] for span in spans) for spans in all_trees(0, len(tree.words)))
        assert sum(probabilities) == pytest.approx(heaviest, abs=1e-4)


@pytest.mark.parametrize("order", [["a", "b", "c"], ["b", "c", "a"]])
def test_labels_and_tags_are_the_first_grammars(order):
    trees, own = vidgram.load(order).parse(SENTENCES), vidgram.load(order[0]).parse(SENTENCES, "minimum-risk")
    assert trees != own
    for tree, first in zip(trees, own, strict=True):
        labels = {span[:2]: span.label for span in first.spans}
        assert tree.tags == first.tags
        assert all(labels.get(span[:2], span.label) == span.label for span in tree.spans)


def test_each_member_works_out_each_distinct_sentence_once(monkeypatch, caplog):
    charted, batch = [], Parser._batch
    monkeypatch.setattr(Parser, "_batch", lambda self, keys, tables: charted.extend(keys) or batch(self, keys, tables))
    sentences = [WORDS[:4], [], ["w1"], ["w1"] * (MAX_PARSED_WORDS + 1), WORDS[:4], WORDS[:7]]
    found = vidgram.load(MEMBERS).parse_with_marginals(iter(sentences))
    assert [len(tree.spans) for tree, _ in found] == [3, 0, 0, 0, 3, 6]
    assert len(charted) == 2 * len(MEMBERS)
    assert caplog.text.count("Sentence 4 is not parsed") == 1


def test_the_edge_bonus_names_and_pickling_work_as_for_one_grammar():
    write_names(Names({f"N{n}": "NP" for n in range(4)}), Path("a/names.tsv"), read_description(Path("a")), {})
    parser = pickle.loads(pickle.dumps(vidgram.load(MEMBERS, names=True)))
    (tree,) = parser.parse([WORDS[:5]], right_edge_bonus=9)
    assert list(tree.spans) == [(start, 5, "NP") for start in range(4)]


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda parser: parser.parse(SENTENCES, "viterbi"), "minimum-risk, and not viterbi"),
        (lambda parser: parser.log_probabilities(SENTENCES), "no probability"),
        (lambda parser: parser.surprisals(SENTENCES), "no surprisal"),
        (lambda parser: parser.sample(), "no samples"),
        *((getattr(Parser, method), "no rules") for method in ("rules", "lexicon", "nltk")),
    ],
)
def test_what_needs_one_grammar_is_refused(ask, message):
    with pytest.raises(InputError, match=message):
        ask(vidgram.load(["b", "c"]))


def test_a_list_needs_a_grammar_and_one_language():
    save("german", SMALL, WORDS, "de")
    for load in vidgram.load, lambda grammars: pipeline(grammars)("w1 w2"):
        with pytest.raises(InputError, match="but a is for 'en' and german is for 'de'"):
            load(["a", "b", "german"])
        with pytest.raises(InputError, match="list of grammars is empty"):
            load([])
    assert brackets(["a"]) == brackets("a")


def test_the_command_takes_the_grammars_that_follow_the_first(capsys):
    main(["parse", *MEMBERS, "text.txt", "--tokenized"])
    Path("gold.trees").write_text(capsys.readouterr().out)
    assert Path("gold.trees").read_text() == brackets(MEMBERS) != brackets("a")
    main(["parse", *MEMBERS, "--trees", "gold.trees"])
    assert capsys.readouterr().out == brackets(MEMBERS)
    main(["parse", "a", "en", "text.txt", "--tokenized"])
    assert capsys.readouterr().out == brackets(["a", "en"])
    Path("en").write_text(TEXT)
    main(["parse", "a", "en", "--tokenized"])
    assert capsys.readouterr().out == brackets("a")


def test_the_commands_tables_have_the_mean_marginals_and_no_surprisal(capsys):
    main(["parse", "b", "c", "text.txt", "--tokenized", "--format", "jsonl"])
    phrase = json.loads(capsys.readouterr().out.splitlines()[5])["phrases"][1]
    mean = np.mean([vidgram.load(name).span_marginals(SENTENCES)[5] for name in "bc"], 0)
    assert phrase["probability"] == pytest.approx(mean[phrase["from"], phrase["to"]], abs=1e-4)
    table = vidgram.load(["b", "c"]).word_table(SENTENCES)
    assert table["surprisal"].isna().all() and table["tag"].notna().all()


def test_the_command_refuses_an_unfinished_member(capsys):
    Path("unfinished").mkdir()
    Path("unfinished/checkpoint.safetensors").touch()
    with pytest.raises(SystemExit):
        main(["parse", "a", "unfinished", "b", "text.txt"])
    assert "unfinished holds no finished grammar" in capsys.readouterr().err


def test_only_a_hugging_face_name_is_followed_by_others(monkeypatch, capsys):
    fetched = []
    monkeypatch.setattr("vidgram.neural.hub.fetch_files", lambda name, *_: fetched.append(name) or Path(name[-1]))
    main(["parse", "owner/a", "owner/b", "text.txt", "--tokenized"])
    assert capsys.readouterr().out == brackets(["a", "b"])
    for mistyped in ["a", "texts/b"], ["owner/a", "texts/b.txt"]:
        with pytest.raises(SystemExit):
            main(["parse", *mistyped])
    assert set(fetched) == {"owner/a", "owner/b"}


def test_a_saved_pipeline_holds_its_whole_ensemble():
    words, nlp = SENTENCES[5], pipeline(MEMBERS)
    (tree,) = vidgram.load(MEMBERS).parse([words])
    text, expected = " ".join(words), [(" ".join(words[start:end]), label) for start, end, label in tree.spans]
    assert phrases(nlp(text)) == expected != phrases(pipeline("a", decoder="minimum-risk")(text))
    alone = pipeline("a")
    for name in MEMBERS:
        shutil.rmtree(name)
    nlp.to_disk("saved")
    assert phrases(spacy.load("saved")(text)) == expected
    assert phrases(type(nlp).from_config(nlp.config).from_bytes(nlp.to_bytes())(text)) == expected
    shutil.copytree("saved", "damaged")
    shutil.rmtree("damaged/vidgram/member-3")
    with pytest.raises(InputError, match="member-3 holds no finished grammar"):
        spacy.load("damaged")
    alone.to_disk("saved")
    assert phrases(spacy.load("saved")(text)) == phrases(alone(text))
