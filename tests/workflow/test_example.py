import os
import re
import shutil

import filelock
import pandas as pd
import pytest

from tests.media import film
from tests.workflow.running import ROOT, SMALL, Workflow, conda_arguments

PUBLISHED = ROOT / "configs/published.yaml"
SUMMARIES = {"collect_runs": 1, "write_table": 2, "draw_figure": 1, "all": 1}
PAGE = {"write_page": 1}
EXPERIMENT = {
    "systems": ["c-pcfg", "mmc-pcfg", "ptc-pcfg", "left", "right", "random"],
    "corpus": "shapes",
    "scales": [40],
    "benchmarks": ["descriptions"],
}
SMALLER = EXPERIMENT | {"systems": ["c-pcfg"], "scales": [20]}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    workflow = Workflow(tmp_path_factory.mktemp("example"), SMALL)
    return workflow, workflow.run("all")


@pytest.fixture
def finished(first_run, tmp_path):
    """A copy of the finished study in another place, so every test also shows that moving it reruns nothing."""
    return Workflow(shutil.copytree(first_run[0].folder, tmp_path / "moved here"), SMALL)


def table(workflow, name="table1"):
    return pd.read_csv(workflow.folder / f"results/example/tables/{name}.csv")


def test_every_model_scale_and_seed_reaches_the_tables_and_figures(first_run):
    workflow, output = first_run
    results = workflow.folder / "results/example"
    runs = pd.read_csv(results / "runs.csv").dropna(subset="corpus")
    assert runs.groupby(["system", "sentences"]).seed.nunique().tolist() == [2] * 4
    assert runs["descriptions:s_f1"].between(0, 100).all()
    assert table(workflow).query("system == 'c-pcfg'").n.tolist() == [2] * 4
    for name in ("table1.csv", "table1.md", "table1.tex"):
        assert "synthetic" in (results / "tables" / name).read_text()
    assert (results / "figures/figure1.png").read_bytes().startswith(b"\x89PNG")
    assert "nats a word" in (workflow.folder / "logs/example/train/c-pcfg/shapes/40/seed-1110.log").read_text()
    assert int(re.search(r"Provided cores: (\d+)", output)[1]) <= len(os.sched_getaffinity(0))


def test_the_page_shows_each_system_beside_the_references(first_run):
    page = (first_run[0].folder / "results/example/report.html").read_text(encoding="utf-8")
    sections = re.findall('<section id="([a-z]+)"', page)
    assert sections == ["findings", "scores", "video", "learning", "symbols", "trees", "systems", "corpora"]
    assert page.count("Shapes (40), seed 1110") == 3
    assert (page.count("data:image/jpeg"), page.count("data:image/svg")) == (6 * 4, 3)
    assert "synthetic" in page and "not pretrained" in page


def test_the_page_is_written_again_without_parsing_or_decoding(finished):
    page = finished.folder / "results/example/report.html"
    before = page.read_bytes()
    page.unlink()
    finished.run("page")
    assert finished.last_jobs() == {"write_page": 1, "page": 1}
    assert page.read_bytes() == before
    assert finished.plan(page={"clips": 0}) == {"sample_clips": 1, "all": 1} | PAGE


def test_a_second_run_does_nothing(finished):
    assert "Nothing to be done" in finished.run("all")


def test_a_new_seed_runs_that_seed_and_the_summaries(finished):
    new = {"train": 4, "parse": 4, "parse_baseline": 1, "score_run": 5}
    assert finished.plan(seeds=[1110, 1117, 5]) == new | SUMMARIES | PAGE


def test_a_new_scale_leaves_finished_runs_alone(finished):
    new = {"train": 6, "parse": 6, "score_run": 6, "count_symbols": 3}
    assert finished.plan(experiments=[EXPERIMENT | {"scales": [40, 50]}, SMALLER]) == new | SUMMARIES | PAGE


def test_a_new_expert_is_extracted_alone_and_retrains_only_its_system(finished):
    plan = finished.plan(
        encoders={"extra": {"kind": "toy-colour", "fps": 4, "frames": 4}},
        systems={"mmc-pcfg": {"encoders": ["colour", "shape", "motion", "extra"]}},
    )
    new = {"extract_features": 2, "index_clips": 1, "train": 2, "parse": 2, "score_run": 2, "count_symbols": 1}
    assert plan == new | SUMMARIES | PAGE


def test_a_grammar_parses_all_of_its_benchmarks_in_one_job_and_a_new_one_never_retrains(finished):
    both = SMALLER | {"benchmarks": ["descriptions", "instructions"], "seeds": [1110]}
    run = "results/example/runs/c-pcfg/shapes/20/seed-1110"
    before = (finished.folder / run / "descriptions.trees").read_bytes()
    finished.run(f"{run}/summary.csv", experiments=[EXPERIMENT, both])
    assert finished.last_jobs() == {"copy_references": 1, "parse_2": 1, "score_run": 1}
    assert (finished.folder / run / "descriptions.trees").read_bytes() == before
    assert "instructions:s_f1" in pd.read_csv(finished.folder / run / "summary.csv")
    assert finished.plan(f"{run.replace('/20/', '/40/')}/instructions.trees") == {"parse_unplanned": 1}


def test_a_plot_setting_redraws_figures_only(finished):
    figure = {"name": "figure1", "benchmark": "descriptions", "corpus": "shapes", "colours": {"c-pcfg": "black"}}
    assert finished.plan(figures=[figure]) == {"draw_figure": 1, "all": 1}


def test_scoring_and_decoding_never_retrain(finished):
    parses = {"copy_references": 1, "parse": 8, "parse_baseline": 4, "count_symbols": 3}
    assert finished.plan(convention="kim") == parses | {"score_run": 12} | SUMMARIES | PAGE
    assert finished.plan(decoder="minimum-risk") == {"parse": 8, "score_run": 8, "count_symbols": 3} | SUMMARIES | PAGE


def test_settings_of_the_machine_rerun_nothing(finished):
    assert not finished.plan(threads=2, compute={"checkpoint_every": 5}, video={"timeout": 9})


def test_a_failed_run_stops_no_other_and_the_table_shows_its_n(finished):
    changes = {"experiments": [EXPERIMENT | {"systems": ["c-pcfg"]}], "seeds": [1110, 1, 2]}
    blocked = finished.folder / "results/example/runs/c-pcfg/shapes/40/seed-1"
    blocked.mkdir()
    with filelock.FileLock(blocked / ".lock"):
        output = finished.run("table1", status=1, **changes)
    assert "Another process is training" in output and "finished_only" in output
    assert not (blocked / "grammar.json").exists() and blocked.with_name("seed-2").joinpath("summary.csv").exists()
    finished.run("table1", finished_only=True, **changes)
    assert set(table(finished).n) == {2}


def test_a_retraining_that_failed_keeps_its_grammar_is_tried_again_and_is_not_reported(finished):
    run = "results/example/runs/c-pcfg/shapes/40/seed-1110"
    before = (finished.folder / run / "grammar.safetensors").read_bytes()
    changes = {
        "experiments": [EXPERIMENT],
        "seeds": [1110],
        "systems": {"c-pcfg": {"training": {"learning_rate": 1e30}}},
    }
    assert "not finite" in finished.run(f"{run}/grammar.json", status=1, **changes)
    assert (finished.folder / run / "grammar.safetensors").read_bytes() == before
    assert finished.plan("table1", **changes) == {"train": 1, "parse": 1, "score_run": 1, "write_table": 1, "table1": 1}
    report = finished.run("table1", "--dry-run", finished_only=True, **changes)
    assert f"{run}/summary.csv" not in report and "ptc-pcfg/shapes/40/seed-1110/summary.csv" in report
    assert not finished.plan()


def test_a_users_folders_are_judged_by_the_files_in_them_whatever_their_names(tmp_path):
    folder = tmp_path / "study {1}"
    data = folder / "vids {2023} [a]*"
    workflow, target = Workflow(folder, SMALL), "work/example/datasets/shapes"
    corpus = {"text": ["talk {x}"], "shards": 1}
    changes = {"study": "example", "data": data.name, "corpora": {"shapes": corpus}}
    video = film(data / "videos/clip {1}.mp4")
    (text := data / f"talk {{x}}/{video.stem}.txt").parent.mkdir()
    text.write_text("Lift the ring. Drop the bar.")
    workflow.run(target, **changes)

    for name in ("talk {x}", "videos"):
        (data / name / ".DS_Store").touch()
    text.touch()
    assert not workflow.plan(target, **changes)
    video.write_bytes(b"")
    assert workflow.plan(target, **changes) == {"catalogue_videos": 1, "build_dataset": 1}
    assert "0 of 1 videos are usable" in workflow.run(target, status=1, **changes)
    assert "lift" in (folder / target / "sentences.jsonl").read_text()
    text.write_text("Lift the ring.")
    assert workflow.plan(target, **changes)["harvest"] == 1
    text.unlink()
    output = workflow.run(target, status=1, **changes)
    assert "talk {x} holds none of its files" in output and "Traceback" not in output


def test_a_result_that_is_forced_by_its_path_is_made_again(finished):
    dataset = finished.folder / "work/example/datasets/shapes"
    before = dataset.stat().st_ino
    finished.run("work/example/datasets/shapes", "--force")
    assert dataset.stat().st_ino != before
    assert not {"train", "extract_features"} & set(finished.plan())


def test_trees_and_the_comparison_are_targets(finished):
    figure = {
        "name": "trees",
        "benchmark": "descriptions",
        "panels": [{"system": "c-pcfg", "corpus": "shapes", "scale": "40"}],
    }
    finished.run("trees", "comparison", tree_figures=[figure], comparison="shapes")
    assert (finished.folder / "results/example/figures/trees.pdf").read_bytes().startswith(b"%PDF")
    assert "not enough runs" in (finished.folder / "results/example/comparison/comparison.md").read_text()


def test_priors_are_named_and_differences_agree_with_the_runs(finished):
    experiment = EXPERIMENT | {"systems": ["taught", "bonus", "right"]}
    taught, bonus = ({"system": name, "corpus": "shapes", "scale": 40} for name in ("taught", "bonus"))
    finished.run(
        "table1",
        "differences",
        systems={
            "taught": {"label": "Taught", "training": {"teachers": {"counts": {}}}},
            "bonus": {"label": "Bonus", "grammar_of": "taught", "decoder": "minimum-risk", "right_edge_bonus": 9},
        },
        experiments=[experiment],
        differences=[{"of": taught, "less": {"system": "right"}}, {"of": bonus, "less": {"system": "right"}}],
    )
    tables = finished.folder / "results/example/tables"
    s_f1 = pd.read_csv(tables / "table1.csv").query("metric == 's_f1'").set_index("system")["mean"]
    differences = pd.read_csv(tables / "differences.csv").set_index("of_system")
    assert differences["mean"]["taught"] == pytest.approx(s_f1["taught"] - s_f1["right"], abs=1e-3)
    assert differences.low["taught"] < differences["mean"]["taught"] < differences.high["taught"]
    assert differences.loc["bonus", ["mean", "low", "high"]].tolist() == [0, 0, 0]
    for name in ("table1.md", "differences.md"):
        assert "right-edge bonus of 9" in (tables / name).read_text()
        assert "weighting of cues" in (tables / name).read_text()


def test_tables_and_figures_are_rebuilt_from_runs_csv_alone(first_run, tmp_path):
    original, copy = (folder / "results/example" for folder in (first_run[0].folder, tmp_path))
    copy.mkdir(parents=True)
    shutil.copy(original / "runs.csv", copy)
    pair = {"of": {"system": "c-pcfg", "corpus": "shapes", "scale": 40}, "less": {"system": "right"}}
    Workflow(tmp_path, SMALL).run("all", redraw=True, differences=[pair])
    assert not (copy / "report.html").exists()
    for name in ("tables/table1.md", "tables/table2.csv", "figures/figure1.png"):
        assert (copy / name).read_bytes() == (original / name).read_bytes()
    assert not (copy / "tables/differences.csv").exists()
    Workflow(tmp_path, SMALL).run("differences", redraw=True, differences=[pair])
    s_f1 = pd.read_csv(copy / "runs.csv").query("scale != 20").groupby("system")["descriptions:s_f1"].mean()
    gaps = pd.read_csv(copy / "tables/differences.csv").set_index("benchmark")["mean"]
    assert gaps["descriptions"] == pytest.approx(s_f1["c-pcfg"] - s_f1["right"], abs=1e-3)


def test_the_report_has_every_table_and_figure_with_a_caption(finished):
    finished.run("--report", "report.html")
    page = (finished.folder / "report.html").read_text()
    for text in ("table1.md", "table2.md", "figure1.png", "F1 on the synthetic example", "over seeds"):
        assert text in page


def test_a_misspelt_key_is_named(tmp_path):
    output = Workflow(tmp_path).run("--dry-run", status=1, corpora={"shapes": {"training": {"epoch": 2}}})
    assert "corpora.shapes.training: unknown key 'epoch'; did you mean 'epochs'?" in output
    assert "Traceback" not in output


@pytest.mark.parametrize("name", ["default", "default/talk.srt", "default/config.yaml", "profiles/default/me.jpg"])
def test_a_file_or_folder_named_default_is_no_profile(name, tmp_path):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("speaker: Ann")
    assert f"profile {ROOT / 'profiles/default'} " in Workflow(tmp_path, PUBLISHED).run("table1", "--dry-run")


@pytest.mark.parametrize(("folder", "options"), [("default", []), ("mine", ["--workflow-profile", "mine"])])
def test_a_users_own_workflow_profile_comes_before_the_packages(folder, options, tmp_path):
    (tmp_path / "profiles" / folder).mkdir(parents=True)
    (tmp_path / "profiles" / folder / "config.yaml").write_text("keep-going: false")
    assert f"profile profiles/{folder} " in Workflow(tmp_path, PUBLISHED).run("table1", "--dry-run", *options)


def test_the_published_numbers_are_drawn_without_data(tmp_path):
    Workflow(tmp_path, PUBLISHED).run("table1", "figure2")
    assert "65.2" in (tmp_path / "results/published/tables/table1.md").read_text()
    assert not (tmp_path / "work").exists()


@pytest.mark.slow
def test_the_example_as_shipped_runs_under_conda_and_its_video_decides_the_trees(tmp_path):
    workflow = Workflow(tmp_path)
    workflow.run("all", *conda_arguments())
    assert "Nothing to be done" in workflow.run("all", *conda_arguments())
    runs = pd.read_csv(tmp_path / "results/example/runs.csv").query("sentences == 1000")
    scores = runs.groupby("system")[["descriptions:s_f1", "instructions:s_f1"]].mean()
    assert (scores.loc[["mmc-pcfg", "ptc-pcfg"]] > 90).all(axis=None)
    assert (scores.loc[["c-pcfg", "ptc-pcfg-shuffled"]] < 75).all(axis=None)


@pytest.mark.slow
def test_in_the_world_of_phrases_text_alone_beats_the_random_baseline(tmp_path):
    """Over twenty seeds C-PCFG leads by 18 points, with a standard deviation of 11 between seeds.

    So the mean of eight has a standard error of 4, and a lead of 5 lies three of those below the expected one.
    """
    systems, benchmarks = ["auto", "c-pcfg", "mmc-pcfg", "ptc-pcfg", "random"], ["descriptions", "instructions"]
    grammar = {"nonterminals": 20, "preterminals": 40, "symbol_size": 64, "latent_size": 1}
    matching = {"weight": 0.01, "spans": "short", "margin": 0.2}
    training = {"epochs": 3, "learning_rate": 0.01, "batches": "random", "grammar": grammar, "matching": matching}
    Workflow(tmp_path).run(
        "results/example/runs.csv",
        seeds=list(range(1110, 1118)),
        example={"world": "phrases", "videos": 40, "transcripts": 40, "benchmark_sentences": 300},
        corpora={"shapes": {"training": training}},
        experiments=[{"systems": systems, "corpus": "shapes", "scales": ["4k"], "benchmarks": benchmarks}],
    )
    runs = pd.read_csv(tmp_path / "results/example/runs.csv")
    scores = runs[["descriptions:s_f1", "instructions:s_f1"]].mean(axis="columns")
    trained = scores[runs.sentences == runs.sentences.max()].groupby(runs.system).mean()
    assert len(trained) == 4
    assert (trained > scores[runs.system == "random"].mean() + 5).all(), trained
