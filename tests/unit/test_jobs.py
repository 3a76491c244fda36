"""What the rules ask of a study, without Snakemake, and what a job imports."""

import subprocess
import sys
from pathlib import Path

import pytest

from vidgram.study import jobs, resources
from vidgram.study.layers import load_study
from vidgram.study.steps import RUN_FILES, Steps
from vidgram.study.targets import Targets

RUN = "c-pcfg/shapes/40/seed-1"
FOLDER = f"results/example/runs/{RUN}"
REFERENCES = "work/example/references/descriptions.trees"
EXPERIMENT = {"systems": ["c-pcfg", "right"], "corpus": "shapes", "scales": [40], "benchmarks": ["descriptions"]}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def study(**changes):
    return load_study({"seeds": [1], "experiments": [EXPERIMENT], "figures": []} | changes)


def targets(**changes):
    return Targets(Steps(study(**changes)))


def test_grammars_are_grouped_by_their_benchmarks_with_the_commonest_first():
    more = EXPERIMENT | {"scales": [50, 60], "benchmarks": ["instructions", "descriptions"]}
    unscored = EXPERIMENT | {"systems": ["c-pcfg"], "scales": [70], "benchmarks": []}
    assert jobs.parsed_together(study(experiments=[EXPERIMENT, more, unscored])) == [
        (("descriptions", "instructions"), ["c-pcfg/shapes/50/seed-1", "c-pcfg/shapes/60/seed-1"]),
        (("descriptions",), [RUN]),
    ]


def test_a_corpus_is_harvested_by_the_rule_of_its_costliest_model():
    for changes, model in ({"punctuator": "p"}, "punctuator"), ({}, None), ({"transcriber": "a/b"}, "transcriber"):
        planned = study(corpora={"shapes": changes}, punctuators={"p": {"model": "a/b"}})
        assert [kind for kind in (None, "punctuator", "transcriber") if jobs.harvested_with(planned, kind)] == [model]


def test_memory_grows_up_to_a_limit_but_never_shrinks():
    assert [resources.memory_to_ask(20_000, times) for times in range(4)] == [20_000, 40_000, 64_000, 64_000]
    assert resources.memory_to_ask(70_000, 1) == 70_000


def test_a_row_leads_back_to_its_trees():
    assert targets().trees([RUN]) == [f"{FOLDER}/descriptions.trees"]
    assert targets().rows([RUN]) == [f"{FOLDER}/summary.csv"]
    assert targets(redraw=True).rows([RUN]) == ["results/example/runs.csv"]
    assert not targets(redraw=True).trees([RUN])


@pytest.mark.parametrize("absent", [None, f"{FOLDER}/run.json", f"{FOLDER}/grammar.json", REFERENCES])
def test_a_run_is_finished_once_it_has_its_grammar_and_references(absent):
    for file in {REFERENCES, *(f"{FOLDER}/{name}" for name in RUN_FILES)} - {absent}:
        Path(file).parent.mkdir(parents=True, exist_ok=True)
        Path(file).touch()
    assert bool(targets(finished_only=True).rows([RUN])) == (not absent)


def test_planning_reads_the_teachers_declarations_without_torch():
    program = """
import sys
from vidgram.teachers.settings import TEACHERS, TeacherSettings
print(*(TeacherSettings(kind=kind).declared.reads_clips for kind in sorted(TEACHERS)), "torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False False True False False\n"


def test_the_jobs_that_count_and_tabulate_import_nothing_heavy(pytestconfig):
    names = "build_dataset", "catalogue_videos", "index_clips", "parse_baseline", "score_run", "write_table"
    scripts = [(pytestconfig.rootpath / f"scripts/{name}.py").read_text() for name in names]
    program = "".join(script.partition("\nwith logged")[0] for script in scripts) + "import sys; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "vidgram.study.summaries" in modules
    assert not {"matplotlib", "nltk", "numba", "pandas", "scipy", "spacy", "torch", "transformers"} & set(modules)


def test_training_and_parsing_do_without_torchs_compiler():
    program = """
import sys, vidgram
lines = [["cut", "the", noun] for noun in ("leek", "pear", "beet")] * 4
parser = vidgram.train(lines, "grammar", epochs=1, device="cpu", grammar={"nonterminals": 2, "preterminals": 3})
parser.parse(lines)
print(*sys.modules)
"""
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "torch" in modules and "torch._dynamo" not in modules
