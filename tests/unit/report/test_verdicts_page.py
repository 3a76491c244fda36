import csv
from pathlib import Path

import pytest

from tools.verdicts.evidence import Comparison, Trial, judge, measure
from tools.verdicts.page import END, START, current_pages, summary, tables
from tools.verdicts.trials import GRAMMAR_TRIALS, GROUNDING_TRIALS
from vidgram.base.errors import InputError
from vidgram.evaluation.scoring import score
from vidgram.evaluation.trees import read_trees
from vidgram.report.interval_figure import Difference
from vidgram.report.intervals import Contrast, write_differences
from vidgram.report.rows import merge_rows, write_row
from vidgram.report.tables import write_table
from vidgram.study.layers import load_study

ROOT = Path(__file__).parents[3]
TRIALS = (*GRAMMAR_TRIALS, *GROUNDING_TRIALS)
CLEAR, UNCLEAR, BEHIND, REVERSED = (Difference(mean, mean - 2, mean + 2) for mean in (3, 1, -1, -3))


def test_the_committed_pages_say_what_the_committed_results_say():
    for path, text in current_pages(ROOT).items():
        assert path.read_text(encoding="utf-8") == text, "Run `python -m tools.verdicts`."


def test_only_the_text_between_the_marks_is_written(tmp_path):
    (tmp_path / "docs").mkdir()
    for name in "README.md", "docs/paper.md":
        (tmp_path / name).write_text(f"Above.\n{START}\nStale.\n{END}\nBelow.\n")
    text = current_pages(tmp_path)[tmp_path / "README.md"]
    assert text == f"Above.\n{START}\n\n{summary(tmp_path / 'results')}\n\n{END}\nBelow.\n"
    assert "**Holds:** none." in text and "**holds**" not in tables(tmp_path / "results")
    (tmp_path / "README.md").write_text(f"{START}\nNo end.")
    with pytest.raises(InputError, match="must have the line"):
        current_pages(tmp_path)


@pytest.mark.parametrize(
    ("comparisons", "expected"),
    [
        ([], ("not tried", "")),
        ([[Difference(9, None, None)]], ("not tried", "one seed")),
        ([[CLEAR, UNCLEAR], [CLEAR]], ("holds", "")),
        ([[CLEAR, CLEAR], [UNCLEAR]], ("does not hold", "a gain, but within noise")),
        ([[CLEAR, BEHIND]], ("does not hold", "no clear gain")),
        ([[Difference(0, 0, 0)]], ("does not hold", "no clear gain")),
        ([[CLEAR, REVERSED]], ("does not hold", "reversed")),
    ],
)
def test_the_rules_are_those_that_the_page_states(comparisons, expected):
    assert judge({place: dict(enumerate(gaps)) for place, gaps in enumerate(comparisons)}) == expected


def test_a_tables_seeds_are_paired_and_a_guess_is_fixed(tmp_path):
    def trial(lower):
        comparisons = [Comparison("gap", "a", lower)]
        about = {"claim": "a wins", "source": "", "data": "", "study": "s", "table": "t"}
        return Trial(**about, comparisons=comparisons, measures={"hits": {"metric": "hits"}})

    path = trial("b").file(tmp_path, "csv")
    path.parent.mkdir(parents=True)
    rows = [
        ["a", "hits", 52, "1 2 3", "41 52 63"],
        ["b", "hits", 50, "1 2 3", "40 50 60"],
        ["guess", "hits", 2, "", ""],
    ]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([["system", "metric", "mean", "seeds", "values"], *rows])
    # Student's 97.5% point for two degrees of freedom, over the root of three seeds.
    reach = 4.3027 / 3**0.5
    assert measure(trial("b"), tmp_path)["gap"]["hits"] == pytest.approx((2, 2 - reach, 2 + reach), abs=0.01)
    against_guess = measure(trial("guess"), tmp_path)["gap"]["hits"]
    assert against_guess == pytest.approx((50, 50 - 11 * reach, 50 + 11 * reach), abs=0.01)
    with pytest.raises(InputError, match="has 0 lines"):
        measure(trial("misspelt"), tmp_path)


@pytest.mark.parametrize("configs", sorted({trial.configs for trial in TRIALS}), ids=" ".join)
def test_each_trial_names_a_target_of_its_study(configs):
    files = [(ROOT / "configs" / name).with_suffix(".yaml") for name in configs]
    name, config = files[-1].stem, load_study({}, files).config
    targets = {table.name for table in (*config.tables, *config.grounding.tables)}
    targets |= {"differences"} if config.differences else set()
    assert config.study == name
    assert {trial.table for trial in TRIALS if trial.study == name} <= targets


def test_the_three_models_claims_fill_in_from_that_studys_tables(tmp_path):
    """PTC-PCFG alone finds the invented trees. Both matchers retrieve, and MMC-PCFG's does so better."""
    config = load_study({}, [ROOT / "configs/three-models.yaml"]).config
    right, wrong = "(S (A (T a) (T b)) (T c))\n" * 2, "(S (T a) (A (T b) (T c)))\n" * 2
    recalls = {"c-pcfg": None, "mmc-pcfg": 60, "ptc-pcfg": 40, "mmc-pcfg-shuffled": 10, "ptc-pcfg-shuffled": 10}
    for name in config.benchmarks:
        (tmp_path / f"{name}.trees").write_text(right)
    for system, recall in recalls.items():
        for seed in 1, 2:
            folder, scores = tmp_path / f"{system}-{seed}", {}
            folder.mkdir()
            for name in config.benchmarks:
                (folder / f"{name}.trees").write_text(right if system == "ptc-pcfg" else wrong)
                found = score(*(list(read_trees(place / f"{name}.trees")) for place in (tmp_path, folder)))
                scores[name] = found.as_dict()
            run = {"system": system, "corpus": "clips", "scale": "all", "seed": seed, "retrieval_at_10": recall}
            write_row(folder / "summary.csv", run, scores)

    output = tmp_path / "results/three-models/tables"
    output.mkdir(parents=True)
    merge_rows(tmp_path.glob("*/summary.csv"), tmp_path / "runs.csv")
    (retrieval,) = (table for table in config.tables if table.name == "retrieval")
    write_table([tmp_path / "runs.csv"], retrieval, *(output / f"retrieval.{end}" for end in ("csv", "md", "tex")))
    contrasts = [
        Contrast(*([f"{side.system}-{seed}" for seed in (1, 2)] for side in (pair.of, pair.less)), [*config.benchmarks])
        for pair in config.differences
    ]
    files = (output / f"differences.{end}" for end in ("csv", "md", "tex", "png", "pdf"))
    write_differences(contrasts, tmp_path, tmp_path, *files)

    holds, fails, _ = summary(tmp_path / "results").splitlines()
    assert "both matchers learn" in holds and "video makes PTC-PCFG" in holds and "PTC-PCFG parses better" in holds
    assert "better than MMC-PCFG (real clips, reversed)" in fails
    assert "video makes MMC-PCFG parse better (real clips, no clear gain)" in fails
