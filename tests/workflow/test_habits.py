"""What Snakemake's users type does what they expect, and a finished study never tells an untruth in silence."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml

from tests.media import srt
from tests.workflow.running import ROOT, Workflow
from vidgram.base.settings import overlay
from vidgram.cli import main

RUN = Path("results/talk/runs/auto/text/all/seed-1110")
PHRASES = [(verb, noun) for verb in ("cut", "wash", "fry", "peel") for noun in ("leek", "onion", "pear", "beet")]
TINY = {
    "compute": {"device": "cpu"},
    "threads": 1,
    "training": {"epochs": 8, "grammar": {"nonterminals": 4, "preterminals": 6, "symbol_size": 8}},
}
TEACHER = """
import numpy as np
from vidgram.teachers.teacher import Teacher

class Pairs(Teacher):
    description, prior = "a liking for pairs", "liking for pairs"

    def span_scores(self, lesson):
        for sentence in lesson.sentences:
            yield sentence.id, np.eye(len(sentence.words) + 1, k=2)
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("habits"))
        Path("talk").mkdir()
        for name, opening in {"a": "We", "b": "They"}.items():
            lines = (f"{opening} {verb} the {noun} with a knife.\n" for verb, noun in PHRASES)
            Path(f"talk/{name}.txt").write_text("".join(lines))
        tree = "(S (VP (VP (V {}) (NP (D the) (N {}))) (PP (P with) (NP (D a) (N knife)))))\n"
        Path("talk/gold.trees").write_text("".join(tree.format(*phrase) for phrase in PHRASES))
        main(["init", "talk"])
        edit_config(TINY)
        Workflow(Path.cwd()).run()
        return Path.cwd()


@pytest.fixture
def study(finished, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(finished, tmp_path / "copy"))
    return Workflow(Path.cwd(), Path("vidgram.yaml"))


def edit_config(changes):
    config = Path("vidgram.yaml")
    config.write_text(yaml.safe_dump(overlay(yaml.safe_load(config.read_text()), changes)))


def reasons(output):
    return dict(re.findall(r"^(?:local)?rule (\w+):\n(?:    .*\n)*?    reason: (.*)", output, re.MULTILINE))


def row(system="auto"):
    return pd.read_csv("results/talk/runs.csv").set_index("system").loc[system]


def test_a_dry_run_names_the_setting_or_the_file(study):
    assert "training.beta1 was 0.75 and is now 0.5" in reasons(study.run("-n", training={"beta1": 0.5}))["train"]
    with Path("talk/b.txt").open("a") as file:
        file.write("They dry it.\n")
    said = reasons(study.run("-n"))
    assert "talk has changed (b.txt was edited)" in said["harvest"] and "datasets/text is due" in said["train"]


@pytest.mark.parametrize("renamed", ["", " as vidgram_*"])
def test_a_module_runs_its_config_and_a_rule_of_ones_own_gets_a_current_grammar(study, renamed):
    Path("Snakefile").write_text(f"""
import vidgram
shell.prefix("export MINE=yes; ")
configfile: "vidgram.yaml"
module grammars:
    snakefile: vidgram.snakefile()
    config: config
use rule * from grammars{renamed}
rule mine:
    default_target: True
    input: "{RUN}/grammar.json"
    output: "mine.json"
    shell: "test $MINE = yes && cp {{input}} {{output}}"
""")
    study.configs = ()
    study.run("--snakefile", "Snakefile")
    assert study.last_jobs() == {"mine": 1}
    before = Path("mine.json").read_bytes()
    edit_config({"training": {"beta1": 0.5}})
    study.run("--snakefile", "Snakefile")
    assert study.last_jobs() == {"vidgram_train" if renamed else "train": 1, "mine": 1}
    assert Path("mine.json").read_bytes() == (RUN / "grammar.json").read_bytes() != before
    assert not Path("work/synthetic").exists()

    Path("Snakefile").write_text(Path("Snakefile").read_text().replace("/grammar.json", ""))
    assert "Name its grammar.json" in study.run("--snakefile", "Snakefile", status=1)


def test_untracked_files_are_only_those_that_the_study_does_not_use(study):
    for stray in ("notes.md", "results/talk/old.csv", "talk/picture.png"):
        Path(stray).touch()
    listed = [line for line in study.run("--list-untracked").splitlines() if Path(line).is_file()]
    assert listed == ["notes.md", "results/talk/old.csv"]


def test_the_summary_and_the_list_of_changes_are_the_ledgers(study):
    def summary(**changes):
        lines = (line.split("\t") for line in study.run("--summary", **changes).splitlines())
        return {cells[0]: tuple(cells[-2:]) for cells in lines if cells[0].startswith(("work/", "results/"))}

    def changed(kind, **changes):
        return {line for line in study.run("--list-changes", kind, **changes).splitlines() if Path(line).is_file()}

    grammar, slower = str(RUN / "grammar.json"), {"training": {"beta1": 0.5}}
    assert set(summary().values()) == {("ok", "no update")}
    assert summary(**slower)[grammar] == ("training.beta1 was 0.75 and is now 0.5", "update pending")
    assert not changed("params") | changed("input") | changed("code")
    assert changed("params", **slower) == {grammar, str(RUN / "grammar.safetensors"), str(RUN / "run.json")}
    Path("talk/c.txt").write_text("You dry it.\n")
    assert {Path(file).parent.name for file in changed("input")} == {"text"}
    Path(grammar).unlink()
    assert summary()[grammar] == ("missing", "update pending")


def test_touch_refuses_to_pass_off_a_stale_result(study):
    study.run("--touch")
    assert "--touch would pass" in study.run("--touch", status=1, training={"beta1": 0.5})
    assert "--touch would pass" in study.run("--touch", status=1, decoder="viterbi")
    assert "train" in study.plan(training={"beta1": 0.5}) and not study.plan()


def test_options_that_leave_a_stale_result_never_show_it_as_current(study):
    slower = {"training": {"beta1": 0.5}}
    assert "cannot pass" in study.run("--rerun-triggers", "mtime", status=1, **slower)
    output = study.run("--omit-from", "train", **slower)
    assert "S-F1" not in output and "report.html" not in output


def test_training_again_deletes_no_file_of_the_users(study):
    (RUN / "corrected.trees").write_text("(S (X a) (X b))")
    study.run(RUN / "grammar.json", training={"beta1": 0.5})
    assert (RUN / "corrected.trees").exists() and not (RUN / "reference.trees").exists()


def test_scores_that_come_out_otherwise_retrain_a_finished_run_only_if_they_were_forced(study):
    Path("pairs.py").write_text(TEACHER.replace("k=2)", "k=2) * np.random.default_rng().random()"))
    idea, target = {"training": {"teachers": {"mine": "pairs:Pairs"}}}, RUN / "grammar.json"
    study.run(target, **idea)
    (store,) = Path("work/talk/teachers").glob("*/*/pairs-*/seed-1110")
    shutil.rmtree(store)
    study.run(store, **idea)
    assert not study.plan(target, **idea)
    study.run(target, "--forcerun", store, **idea)
    assert study.last_jobs() == {"teach": 1, "train": 1}


def test_deleting_all_output_deletes_the_results_and_spares_the_data(study):
    study.run("--delete-all-output")
    left = [file for folder in ("work", "results") for file in Path(folder).rglob("*") if file.is_file()]
    assert [file for file in left if "/." not in str(file)] == []
    assert len(list(Path("talk").iterdir())) == 3
    assert {"harvest", "teach", "train"} <= set(study.plan())


def test_jobs_that_a_cluster_would_run_are_benchmarked(study):
    measured = {file.relative_to("logs/talk").parts[0]: file for file in Path("logs/talk").rglob("*.benchmark.tsv")}
    assert {"harvest", "build_dataset", "teach", "train", "parse"} <= set(measured)
    assert pd.read_csv(measured["train"], sep="\t").s[0] > 0


def test_what_is_set_for_parse_reaches_every_rule_that_parses(study):
    second = {"label": "Second", "trees": "talk/gold.trees", "references": "invented"}
    experiments = [
        {"corpus": "text", "systems": ["auto"], "benchmarks": ["reference"]},
        {"corpus": "text", "systems": ["c-pcfg"], "benchmarks": ["reference", "second"]},
    ]
    options = "-n", "--forcerun", "parse", "--set-resources", "parse:mem_mb=777"
    output = study.run(*options, benchmarks={"second": second}, experiments=experiments)
    asked = re.findall(r"^rule (parse\w*):\n(?:    .*\n)*?    resources: .*mem_mb=(\d+)", output, re.MULTILINE)
    assert dict(asked) == {"parse": "777", "parse_2": "777"}


def test_the_targets_are_the_studys_own(study):
    listed = set(re.findall(r"^(\w+)(?: \(.*)?$", study.run("--list-target-rules"), re.MULTILINE))
    assert listed == {"all", "page", "table1", "collect_runs", "write_page"}


@pytest.mark.parametrize(("device", "on_gpus"), [("auto", {"train", "teach panel", "teach eager"}), ("cpu", set())])
def test_a_job_asks_for_a_gpu_only_if_it_will_use_one(study, device, on_gpus):
    Path("eager.py").write_text(TEACHER.replace("    def span", "    wants_gpu = True\n\n    def span"))
    profile = yaml.safe_load((ROOT / "profiles/slurm/config.yaml").read_text())
    Path("cluster").mkdir()
    kept = {key: value for key, value in profile.items() if key.startswith("__") or "resources" in key}
    Path("cluster/config.yaml").write_text(yaml.safe_dump(kept))
    training = {"teachers": {"mine": "eager:Pairs", "counts": {}}}
    output = study.run("-n", "--forceall", "--profile", "cluster", training=training, compute={"device": device})
    asked = {}
    for rule, fields in re.findall(r"^rule (\w+):\n((?:    .*\n)+)", output, re.MULTILINE):
        job = " ".join([rule, *re.findall("teacher=([a-z]+)", fields)])
        asked[job] = re.search("resources: (.*)", fields)[1]
    assert {"teach counts", "teach panel", "train", "parse"} <= set(asked)
    assert {job for job, resources in asked.items() if "gpu=1" in resources} == on_gpus
    assert {job for job, resources in asked.items() if "slurm_partition=cpu" not in resources} == on_gpus


def test_systems_share_a_teacher_and_seeds_never_do(study, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    assert "teach" not in study.plan(training={"learning_rate": 0.01, "focus": {"strength": 2}})
    assert study.plan(seeds=[1110, 1])["teach"] == study.plan(training={"max_words": 9})["teach"] == 1
    Path("pairs.py").write_text(TEACHER)
    idea = {"training": {"teachers": {"mine": "pairs:Pairs"}}}
    study.run(**idea)
    assert (study.last_jobs()["teach"], study.last_jobs()["train"]) == (1, 1)
    assert "a panel of small grammars and a liking for pairs" in Path("results/talk/report.html").read_text()
    assert "and a liking for pairs" in row().prior
    Path("pairs.py").write_text(TEACHER.replace("k=2", "k=3"))
    output = study.run("-n", **idea)
    assert re.findall(r"output: work/talk/teachers/text/all/([a-z]+)", output) == ["pairs"]
    assert "pairs:Pairs has changed" in reasons(output)["teach"]


def test_a_teachers_scores_may_be_deleted_and_are_made_again_only_for_new_work(study):
    shutil.rmtree("work/talk/teachers")
    assert not study.plan()
    faster = {"faster": {"label": "Faster", "training": {"recipe": "auto", "learning_rate": 0.05}}}
    both = [{"corpus": "text", "systems": ["auto", "faster"], "benchmarks": ["reference"]}]
    study.run(systems=faster, experiments=both, decoder="viterbi")
    assert [study.last_jobs()[rule] for rule in ("teach", "train", "parse")] == [1, 1, 2]
    assert not study.plan(systems=faster, experiments=both, decoder="viterbi")


def test_a_dataset_that_changes_in_nothing_that_a_run_reads_teaches_and_trains_nothing(study):
    records = Path("work/talk/datasets/text/sentences.jsonl")
    before = records.read_text()
    for name in "ab":
        Path(f"talk/{name}.txt").rename(f"talk/{name}.old")
        cues = ((n, n + 1, line) for n, line in enumerate(Path(f"talk/{name}.old").read_text().splitlines()))
        Path(f"talk/{name}.srt").write_text(srt(*((3 * start, 3 * end, line) for start, end, line in cues)))
    study.run()
    assert records.read_text() != before and not {"teach", "train"} & set(study.last_jobs())
    assert not study.plan()


def test_a_teacher_is_scored_by_itself(study):
    Path("pairs.py").write_text(
        TEACHER.replace("np.eye(len(sentence.words) + 1, k=2)", "right(len(sentence.words) + 1)")
    )
    with Path("pairs.py").open("a") as file:
        file.write("\ndef right(side):\n    return np.tile(np.arange(side) == side - 1, (side, 1))\n")
    systems = {"mine": {"label": "Mine", "teacher": "pairs:Pairs"}, "panel": {"label": "Panel", "teacher": "panel"}}
    experiment = {"corpus": "text", "systems": ["mine", "panel", "right"], "benchmarks": ["reference"]}
    study.run(systems=systems, experiments=[experiment])
    assert "train" not in study.last_jobs()
    assert row("mine")["reference:s_f1"] == row("right")["reference:s_f1"] < 100
    assert row("panel")["reference:scored"] == len(PHRASES)
    assert "a panel of small grammars, with no grammar" in Path("results/talk/tables/table1.md").read_text()
    assert "No grammar was trained" in Path("results/talk/report.html").read_text()


def test_a_users_teacher_of_video_gets_a_text_only_control(study):
    from vidgram.study.controls import video_controls
    from vidgram.study.layers import load_study

    watching = {"label": "W", "encoders": ["hue"], "training": {"recipe": "auto", "teachers": {"mine": "absent:Mine"}}}
    changes = {
        "corpora": {"text": {"videos": "talk"}},
        "encoders": {"hue": {"kind": "toy-colour"}},
        "systems": {"watching": watching},
        "experiments": [{"corpus": "text", "systems": ["auto", "watching"]}],
    }
    (controls,) = video_controls(load_study(changes, ["vidgram.yaml"]))
    assert controls["text"] == "auto/text/all/seed-1110"


def test_without_snakemakes_records_a_new_decoder_and_convention_still_count(study):
    before = row()["reference:s_f1"]
    shutil.rmtree(".snakemake")
    study.run(convention="kim", systems={"auto": {"right_edge_bonus": 5}})
    assert "train" not in study.last_jobs()
    assert (
        row()["reference:convention"] == "kim" and row()["reference:s_f1"] == row("right")["reference:s_f1"] != before
    )


def test_a_report_on_finished_runs_scores_them_as_asked_and_names_no_old_page(study):
    output = study.run(finished_only=True, systems={"auto": {"right_edge_bonus": 5}})
    assert row()["reference:s_f1"] == row("right")["reference:s_f1"]
    assert "report.html" not in output and "The results: results/talk" in output


@pytest.mark.parametrize("parser", [RUN, "right"])
def test_a_parse_saved_beside_the_references_never_joins_them(study, capsys, parser):
    main(["parse", str(parser), "--trees", "talk/gold.trees"])
    Path("talk/ours.trees").write_text(capsys.readouterr().out)
    assert not study.plan()
    assert "ours.trees" in study.run(status=1, benchmarks={"reference": {"trees": "talk"}})


def test_init_never_gives_a_finished_studys_name_to_other_text(study, capsys):
    def name_of(folder):
        main(["init", folder, "--force"])
        return yaml.safe_load(Path("vidgram.yaml").read_text())["study"]

    Path("elsewhere").mkdir()
    Path("talk").rename("elsewhere/talk")
    assert name_of("elsewhere/talk") == "talk"
    Path("talk").mkdir()
    Path("talk/a.txt").write_text("Quite another text is here.\n")
    assert name_of("talk") == name_of("talk") == "talk-2"
    assert "results/talk is of other text, and stays" in capsys.readouterr().out
