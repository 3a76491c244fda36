"""What is said of a study's results: marks, warnings, likelihoods and counts."""

import csv
import json
import random
import subprocess
import sys

from vidgram.base.files import write_record
from vidgram.datasets.dataset import Dataset, build_dataset
from vidgram.neural.compute import ComputeSettings
from vidgram.recipes.remedies import remedies
from vidgram.recipes.run import train
from vidgram.recipes.settings import TrainingSettings
from vidgram.recipes.task import Task
from vidgram.report.counts import CorpusCounts
from vidgram.report.results import summarise
from vidgram.report.rows import merge_rows, read_rows, write_row
from vidgram.report.settings import TableSettings
from vidgram.report.tables import write_table
from vidgram.report.verdict import closing_lines
from vidgram.study.summaries import summarise_corpus, summarise_run
from vidgram.subtitles.report import HarvestReport
from vidgram.text.sentences import Sentence

RUN = {"system": "best", "label": "Best", "corpus": "text", "corpus_label": "Text", "scale": "all", "sentences": 228}
GOLD = {"label": "Gold", "references": "invented", "convention": "kim"}


def study(folder, *runs):
    """Each run may have an `f1`, against 40 for right-branching."""
    for number, run in enumerate(runs):
        columns = RUN | {"seed": 1} | run
        f1 = columns.pop("f1", None)
        scores = {"gold": GOLD | {"c_f1": f1, "s_f1": f1, "right_c_f1": 40, "right_s_f1": 40}} if f1 else {}
        write_row(folder / f"row-{number}.csv", columns, scores)
    merge_rows(folder.glob("row-*.csv"), folder / "runs.csv")
    return folder


def test_a_good_study_ends_with_its_scores_alone(tmp_path):
    lines = closing_lines(study(tmp_path, {"f1": 60}, {"f1": 62, "seed": 2}))
    assert lines == ["S-F1                Gold", "Best on Text (228)  61.0 ± 1.4"]
    assert closing_lines(tmp_path / "nothing") == []


def test_faults_are_marked_in_every_format_and_then_explained(tmp_path):
    random_trees = {"system": "random", "label": "Random", "corpus": "", "f1": 45}
    fallen = {"f1": 42, "right_branching": 97, "remedies": "The bonus was halved."}
    lines = closing_lines(study(tmp_path, fallen, {"system": "good", "label": "Good", "f1": 46}, random_trees))
    assert [line.split("  ")[-1] for line in lines[1:4]] == ["42.0 †‡", "46.0", "45.0"]
    collapse, baseline, remedy = (line for line in lines if line.startswith("Warning: Best on Text (228): "))
    assert "97% of its phrases are those of right-branching" in collapse
    assert "Random on Gold (42.0 against 45.0)" in baseline and "The bonus was halved." in remedy

    paths = [tmp_path / f"table.{suffix}" for suffix in ("csv", "md", "tex")]
    write_table([tmp_path / "runs.csv"], TableSettings(name="t", rows=[{"systems": ["best", "good"]}]), *paths)
    table, markdown, latex = (path.read_text(encoding="utf-8") for path in paths)
    flags = {
        (row["system"], row["collapsed_seeds"], row["no_better_than"]) for row in csv.DictReader(table.splitlines())
    }
    assert flags == {("best", "1", "Random"), ("good", "", "")}
    assert "| 42.0 †‡ | 42.0 †‡ |" in markdown and "| 46.0 | 46.0 |" in markdown and "| Random" not in markdown
    assert "Random has 45.0 C-F1 on Gold, 45.0 S-F1 on Gold" in markdown and "Remedies: Best" in markdown
    assert r"42.0 \dag{}\ddag{}" in latex


def test_a_tie_with_a_baseline_that_the_study_does_not_list_is_marked(tmp_path):
    assert "Right-branching on Gold (40.0 against 40.0)" in closing_lines(study(tmp_path, {"f1": 40}))[-1]


def test_systems_and_corpora_of_one_label_are_told_apart(tmp_path):
    study(tmp_path, {}, {"system": "fast"}, {"corpus": "more"})
    names = {result.name for result in summarise(read_rows([tmp_path / "runs.csv"]))}
    assert names == {
        f"Best [{a}] on Text [{b}] (228)" for a, b in [("best", "text"), ("fast", "text"), ("best", "more")]
    }


def test_likelihoods_stand_together_only_where_they_compare(tmp_path):
    fit = {"held_out_nats_per_word": 5, "held_out_sentences": 12, "vocabulary": 100}
    compound = fit | {"system": "c", "label": "C", "latent_size": 64}
    text = "\n".join(closing_lines(study(tmp_path, fit, compound)))
    assert text.count("Text, a vocabulary of 100 words, 12 held-out sentences:") == 1
    assert "  5.000\n" in text and "  ≤ 5.000\n" in text and "upper bound" in text and "cannot be compared" not in text
    assert "smaller vocabulary" in "".join(closing_lines(study(tmp_path, fit, compound | {"vocabulary": 200})))
    assert "other sentences" in "".join(closing_lines(study(tmp_path, fit, compound | {"held_out_sentences": 9})))


def test_the_first_releases_focused_objective_is_not_carried_on(tmp_path):
    rows = ["version,system,corpus,scale,seed,recipe,nats_per_word,held_out_nats_per_word"]
    rows += [f"1,{system},text,all,1,{recipe},3.5,6" for system, recipe in [("a", "best"), ("b", "released")]]
    rows += ["1,c,text,all,1,best,3.5,6", "1,d,text,all,1,released,3.5,6"]
    (tmp_path / "old.csv").write_text("\n".join(rows))
    # Where the record is at hand it decides, and not the recipe's name.
    for system, teachers in ("c", []), ("d", ["digest"]):
        record = {"teachers": teachers, "curve": [{"nats_per_word": 3.5}]}
        write_record(tmp_path / f"runs/{system}/text/all/seed-1/run.json", "run", 1, record)
    merge_rows([tmp_path / "old.csv"], tmp_path / "runs.csv")
    runs = read_rows([tmp_path / "runs.csv"])
    assert [run.nats_per_word for run in runs] == [None, 3.5, 3.5, None]
    assert {run.held_out_nats_per_word for run in runs} == {6}


def counts_of(folder, report, lengths):
    sentences = (
        Sentence(str(n), f"v{n % 3}", None, None, tuple("abcdefghijk"[:size])) for n, size in enumerate(lengths)
    )
    build_dataset(sentences, folder / "set", max_words=10)
    report.kept.update(videos=3, sentences=len(lengths))
    report.write(folder / "report.json")
    summarise_corpus(folder / "corpora/text.csv", [folder / "report.json"], [], folder / "set")
    return CorpusCounts(folder / "corpora/text.csv")


def test_the_counts_of_a_real_run_lead_to_what_it_trained_on(tmp_path):
    lengths = random.Random(0).choices(range(3, 12), k=60)
    counts = counts_of(tmp_path, HarvestReport(), lengths)
    dataset, compute = Dataset(tmp_path / "set"), ComputeSettings(device="cpu", precision="float32")
    grammar = {"nonterminals": 2, "preterminals": 3, "symbol_size": 4, "latent_size": 0, "vocabulary_size": 6}
    settings = TrainingSettings(
        grammar=grammar, held_out=0.1, max_words=7, focus={"sentences": 30}, teachers={"counts": {}}
    )
    train(Task(dataset, settings, compute, 1), tmp_path / "run")
    record = tmp_path / "run/run.json"
    record.write_text(
        json.dumps(json.loads(record.read_text()) | {"prior": "weak prior", "remedies": ["One.", "Two."]})
    )
    (trees := tmp_path / "gold.trees").write_text("(S (X a) (P (X b) (P (X c) (X d))))")
    description = RUN | {"prior": "strong prior", "decoder_prior": "bonus"}
    summarise_run(tmp_path / "row.csv", description, record, {"gold": {}}, [(trees, trees)], "kim")

    (result,) = summarise(read_rows([tmp_path / "row.csv"]))
    (run,) = result.runs
    assert (run.prior, run.remedies, run.vocabulary) == ("weak prior, and a bonus", "One. Two.", 6)
    assert (run.scores["gold"].left_s_f1, run.scores["gold"].right_s_f1) == (0, 100)
    (ledger,) = counts.training_ledgers([result])
    short = sum(dataset.offsets[n + 1] - dataset.offsets[n] <= 7 for n in range(30))
    total = sum(length <= 10 for length in lengths)
    held_out = -(-total // 10)
    assert (ledger.came_in, ledger.left, result.training_set) == (total, short, f"Text ({short})")
    assert [count for _, count in ledger.losses] == [held_out, total - held_out - 30, 30 - short]


def test_unknown_reasons_are_counted_and_a_large_loss_is_warned_of(tmp_path):
    report = HarvestReport({"min_words": 2, "max_words": 10})
    report.dropped["sentences"].update(too_long=4, sung_over_music=30)
    report.dropped["videos"].update(excluded=50)
    report.dropped["cues"].update(hummed=3)
    report.kept.update(files=7, videos_read_twice=2)
    files, videos, sentences = counts_of(tmp_path, report, [3] * 9 + [11]).ledgers()
    assert (files.came_in, videos.came_in, sentences.came_in, sentences.left) == (7, 53, 44, 9)
    assert dict(sentences.losses) == {"sung over music": 30, "with more than 10 words": 5}
    assert videos.remarks == ["Videos read twice: 2.", "Cues left out (hummed): 3."]
    assert closing_lines(tmp_path) == [
        "Warning: text: 35 of 44 sentences were dropped. The commonest reason: sung over music (30)."
    ]


def test_the_verdict_needs_no_heavy_library():
    code = "import sys, vidgram.report.verdict; sys.exit(bool({'torch', 'matplotlib'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_line_of_translation_is_no_lost_cue_and_loops_are_explained(tmp_path):
    report = HarvestReport()
    report.kept.update(cues=10)
    report.dropped["cues"].update(translated_line=10, untimed=1)
    report.dropped["phrases"].update(repeated_in_a_loop=7)
    videos, cues, _ = counts_of(tmp_path, report, [3] * 9).ledgers()
    assert (cues.came_in, cues.left) == (11, 10)
    assert videos.remarks == [
        "Lines left out (a translation beside the speech): 10.",
        "Phrases left out (repeated over and over, as when a speech recogniser loops): 7.",
    ]


def test_a_run_with_a_panel_is_described_as_it_ended(tmp_path):
    counts_of(tmp_path, HarvestReport(), [3] * 12)
    grammar = {"nonterminals": 2, "preterminals": 3, "symbol_size": 4}
    settings = TrainingSettings(recipe="auto", grammar=grammar, min_steps=3, focus={"sentences": 8})
    train(Task(Dataset(tmp_path / "set"), settings, ComputeSettings(device="cpu"), 1), tmp_path / "run")

    def described():
        summarise_run(tmp_path / "row.csv", RUN, record, {}, [], "kim")
        (run,) = read_rows([tmp_path / "row.csv"])
        return run.epochs, run.voters, run.trained_sentences

    record = tmp_path / "run/run.json"
    assert described() == (3, "panel", 8)
    record.write_text(json.dumps(json.loads(record.read_text()) | {"remedies": [remedies(settings)[-1][0]]}))
    assert described() == (3, "", 12)
    record.write_text(json.dumps(json.loads(record.read_text()) | {"start_chosen_on": ["dev.trees"]}))
    described()
    assert read_rows([tmp_path / "row.csv"])[0].chosen_on.startswith("dev.trees (")
    # The row names the code that trained the grammar, and never that which scores it.
    for versions, commit in [({"commit": "abc-dirty"}, "abc-dirty"), ({}, "")]:
        record.write_text(json.dumps(json.loads(record.read_text()) | {"versions": versions}))
        described()
        assert read_rows([tmp_path / "row.csv"])[0].commit == commit
