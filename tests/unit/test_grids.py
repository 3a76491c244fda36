"""Systems that a config defines in other ways than by their settings: grids, and other tools' trees."""

import random
import re

import pytest

from vidgram.base.errors import InputError
from vidgram.base.files import write_record
from vidgram.base.settings import NAME
from vidgram.recipes.settings import RUN_VERSION, TrainingSettings
from vidgram.report.rows import merge_rows, write_row
from vidgram.report.selection import select
from vidgram.report.settings import TableSettings
from vidgram.study.plan import Study
from vidgram.study.shown import shown_grammars
from vidgram.study.steps import Steps

SIZES = {"label": "Sizes", "grid": {"grammar.nonterminals": [100, 5, 10]}}
NAMES = [f"mine.nonterminals-{size}" for size in (5, 10, 100)]
TOOL = {"label": "Tool", "trees": {"gold": "theirs.trees"}, "origin": "a parser"}


def study(mine, *, others=None, **more):
    systems = {"mine": mine} | (others or {})
    config = {"study": "s", "data": "data", "seeds": [1], "systems": systems}
    config["corpora"] = {"text": {"label": "Text", "description": "", "text": ["text"]}}
    config["benchmarks"] = {name: {"label": name, "references": "", "trees": name} for name in ("gold", "silver")}
    config["experiments"] = [{"systems": list(systems), "corpus": "text", "benchmarks": ["gold"]}]
    return Study(config | more)


def scored(planned):
    return [run.system for folder, run in planned.runs.items() if planned.benchmarks[folder]]


def test_a_grids_name_stands_for_all_of_its_systems():
    mine = {"system": "mine", "corpus": "text"}
    planned = study(
        SIZES,
        others={"tool": TOOL},
        tables=[{"name": "t", "rows": [{"systems": ["mine", "left"]}]}],
        figures=[{"name": "f", "benchmark": "gold", "corpus": "text", "systems": ["mine"]}],
        tree_figures=[{"name": "p", "benchmark": "gold", "panels": [mine]}],
        differences=[{"of": mine, "less": {"system": NAMES[0], "corpus": "text"}}],
        page={"systems": ["mine"]},
    )
    folders = [f"{name}/text/all/seed-1" for name in NAMES]
    assert list(planned.runs) == [*folders, "tool/seed-0"]
    assert planned.shown_in(planned.tables["t"]) == planned.shown_in(planned.figures["f"]) == folders
    assert planned.panels(planned.tree_figures["p"]) == list(shown_grammars(planned)) == folders
    assert [first for first, _, _ in planned.contrasts] == [[folder] for folder in folders[1:]]
    assert [planned.training(name, "text").grammar.nonterminals for name in NAMES] == [5, 10, 100]


def test_several_keys_give_their_product_and_reach_into_parts():
    grid = {"teachers.own.weight": [1, 0.5], "teachers.own.options.words": [["a", "the"]], "learning_rate": ["1e-2", 2]}
    planned = study({"label": "Mine", "training": {"teachers": {"own": "articles:Articles"}}, "grid": grid})
    trainings = [planned.training(name, "text") for name in scored(planned)]
    found = [(training.teachers["own"].weight, training.learning_rate) for training in trainings]
    assert found == [(0.5, 0.01), (0.5, 2), (1, 0.01), (1, 2)]
    own = trainings[0].teachers["own"]
    assert (own.kind, own.options) == ("articles:Articles", {"words": ["a", "the"]})
    label = planned.config.systems[scored(planned)[0]].label
    assert label == "Mine (own weight 0.5, words a + the, learning rate 0.01)"


def test_any_values_get_safe_and_distinct_names():
    values = [
        "a/b",
        "a b",
        "A_b",
        "a_b",
        "../..",
        "",
        "洋葱",
        "切",
        "x" * 300,
        "x" * 301,
        -1,
        1e20,
        None,
        True,
        {"k": 1},
    ]
    names = scored(study({"label": "Mine", "grid": {"grammar.options.thing": values}}))
    assert len({name.lower() for name in names}) == len(values)
    assert all(re.fullmatch(NAME, name) and len(name) < 60 for name in names)


def test_a_further_value_changes_no_other_run():
    def identities(*values):
        planned = study({"label": "Mine", "grid": {"batch_size": values, "decoder": ["viterbi"]}})
        return {folder: Steps(planned).grammar(run).identity for folder, run in planned.runs.items()}

    before, after = identities(8, 16), identities(4, 8, 16)
    assert len(after) > len(before) and all(after[folder] == identity for folder, identity in before.items())


def test_systems_that_differ_in_decoding_share_a_grammar():
    grid = {"decoder": ["viterbi", "minimum-risk"]}
    for more, trained in ({}, 1), (SIZES["grid"], 3):
        planned = study({"label": "Mine", "training": {"epochs": 7}, "grid": more | grid})
        lenders = {planned.trained_as(run).system for run in planned.runs.values()}
        assert (len(scored(planned)), len(lenders)) == (2 * trained, trained)
        assert {planned.training(name, "text").epochs for name in lenders} == {7}
        decoders = [planned.decoding(name, "text")["decoder"] for name in scored(planned)]
        assert decoders == ["minimum-risk", "viterbi"] * trained


def test_a_system_that_borrows_from_a_grid_borrows_each_grammar():
    bonus = {"label": "Bonus", "grammar_of": "mine", "decoder": "minimum-risk", "grid": {"right_edge_bonus": [1, 2]}}
    planned = study(SIZES, others={"bonus": bonus})
    borrowers = [planned.config.systems[name] for name in scored(planned)[3:]]
    assert [(entry.grammar_of, entry.right_edge_bonus) for entry in borrowers] == [
        (name, value) for name in NAMES for value in (1, 2)
    ]


def test_the_rows_alone_give_the_numeric_order(tmp_path):
    planned = study(SIZES | {"grid": SIZES["grid"] | {"learning_rate": [0.01, "1e-5", 0.001]}})
    runs = list(planned.runs.values())
    for run in random.Random(0).sample(runs, len(runs)):
        write_row(tmp_path / f"{run.system}.row", planned.describe(run), {})
    merge_rows(tmp_path.glob("*.row"), tmp_path / "runs.csv")
    (results,) = select([tmp_path / "runs.csv"], TableSettings(name="t"))
    assert [result.label for result in results] == [
        f"Sizes (nonterminals {size}, learning rate {rate})" for size in (5, 10, 100) for rate in (1e-5, 0.001, 0.01)
    ]


@pytest.mark.parametrize(
    ("mine", "message"),
    [
        (SIZES | {"grid": {"grammar.nonterminal": [5]}}, "did you mean 'nonterminals'"),
        (SIZES | {"grid": {"grammar": {"nonterminals": [5]}}}, "grid.grammar must be a list of values"),
        (SIZES | {"grid": {"epochs": []}}, "must be a list"),
        (SIZES | {"grid": [1, 2]}, "must give each setting its values"),
        (SIZES | {"grid": {"epochs": [0]}}, "epochs-0.training.epochs: Input should be greater"),
        (SIZES | {"grid": {"beta1": [0.1, "1e-1"]}}, "has a value twice"),
        (SIZES | {"grid": dict.fromkeys("abcdefghijklmnopqrstuvwxyz", (1, 2, 3))}, "the limit is 1,000"),
        (TOOL | {"origin": ""}, "and their origin"),
        (TOOL | {"training": {"epochs": 2}}, "takes no training"),
        (TOOL | {"trees": {"silver": "file"}}, "scores mine on gold, but systems.mine.trees lacks it"),
        (TOOL | {"trees": {"glod": "file"}}, "'glod' is not defined"),
    ],
)
def test_a_fault_is_named(mine, message):
    with pytest.raises(InputError, match=message):
        study(mine)


def test_a_grid_takes_no_other_systems_name():
    with pytest.raises(InputError, match="which another has"):
        study(SIZES, others={NAMES[0]: {"label": "Other"}})


def test_a_choice_on_trees_is_passed_on_with_the_grammar(tmp_path):
    chosen = {"development": {"trees": "dev/first.trees", "choose": "f1"}}
    for name, settings in {"first": chosen, "second": {"start_from": str(tmp_path / "first")}, "plain": {}}.items():
        record = {"settings": TrainingSettings.check(settings).identity()}
        write_record(tmp_path / name / "run.json", "run", RUN_VERSION, record)
    trainings = {
        "heir": {"start_from": "second"},
        "plain": {"start_from": "plain"},
        "watched": {"development": {"trees": "gold", "patience": 2}},
        "cheat": {"development": {"trees": "gold", "choose": "f1"}},
    }
    others = {name: {"label": name, "training": training} for name, training in trainings.items()}
    others["borrower"] = {"label": "Borrower", "grammar_of": "mine"}
    planned = study({"label": "Mine", "training": chosen}, others=others, data=str(tmp_path))
    assert {run.system: planned.describe(run)["chosen_on"] for run in planned.runs.values()} == {
        "mine": "dev/first.trees",
        "borrower": "dev/first.trees",
        "heir": "first.trees (for the grammar that it started from)",
        "plain": "",
        "watched": "",
        "cheat": "gold (the benchmark gold itself)",
    }
