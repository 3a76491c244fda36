import numpy as np
import pandas as pd
import pytest
from scipy import stats

from vidgram.base.errors import InputError
from vidgram.report.intervals import Contrast, difference, redraw_differences, write_differences
from vidgram.report.rows import merge_rows, write_row


def test_two_baselines_get_the_paired_interval():
    first, second = np.random.default_rng(0).uniform(0, 100, (2, 1, 30))
    expected = stats.ttest_rel(first[0], second[0]).confidence_interval()
    assert difference(first, second, fixed=(True, True))[1:] == pytest.approx(expected)


def test_equal_sentences_leave_welchs_interval():
    first, second = np.array([50.0, 55, 47]), np.array([40.0, 41, 38, 45])
    expected = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert difference(*(np.tile(seeds[:, None], 9) for seeds in (first, second)))[1:] == pytest.approx(expected)


def test_equal_sentences_and_the_same_seeds_leave_the_paired_interval():
    first, second = np.array([50.0, 35, 47]), np.array([49.0, 33, 45.5])
    gap = difference(*(np.tile(seeds[:, None], 9) for seeds in (first, second)), same_seeds=True)
    assert gap[1:] == pytest.approx(stats.ttest_rel(first, second).confidence_interval())


def test_one_seed_gives_no_interval():
    assert difference(np.array([[3.0, 5]]), np.array([[1.0, 1], [2, 0]])) == (3, None, None)


@pytest.mark.parametrize(("same_seeds", "shared_spread"), [(False, 0), (True, 0), (True, 7)])
def test_the_interval_covers_the_truth_when_both_seeds_and_sentences_vary(same_seeds, shared_spread):
    random = np.random.default_rng(1)

    def system(mean):
        return mean + random.normal(0, 2, (5, 1)) + random.normal(0, 10, 100) + random.normal(0, 10, (5, 100))

    lucks = random.normal(0, shared_spread, (500, 5, 1))
    gaps = [difference(system(53 + luck), system(50 + luck), same_seeds=same_seeds) for luck in lucks]
    assert 0.93 < np.mean([gap.low < 3 < gap.high for gap in gaps]) < 0.98


@pytest.mark.parametrize(("other_seeds", "paired"), [((2, 1), True), ((4, 3), False)])
def test_the_table_pairs_runs_by_their_seeds_in_whatever_order_they_come(tmp_path, other_seeds, paired):
    left, right = "(S (X (X (T a) (T b)) (T c)) (T d))\n", "(S (T a) (X (T b) (X (T c) (T d))))\n"
    (tmp_path / "toy.trees").write_text(right * 2)
    # Seed for seed, the two systems give the same trees.
    sides = {"one": zip((1, 2), (left, right), strict=True), "other": zip(other_seeds, (right, left), strict=True)}
    folders = {system: [] for system in sides}
    for system, runs in sides.items():
        for seed, tree in runs:
            folders[system].append(folder := f"{system}-{seed}")
            scores = {"toy": {"convention": "ptc-pcfg", "c_f1": 0, "s_f1": 0}}
            write_row(tmp_path / folder / "summary.csv", {"system": system, "seed": seed}, scores)
            (tmp_path / folder / "toy.trees").write_text(tree * 2)
    outputs = [tmp_path / f"differences.{suffix}" for suffix in ("csv", "md", "tex", "png", "pdf")]
    write_differences([Contrast(*folders.values(), ["toy"])], tmp_path, tmp_path, *outputs)
    assert outputs[3].read_bytes().startswith(b"\x89PNG")
    welch = stats.ttest_ind([0, 100], [100, 0], equal_var=False).confidence_interval()
    assert pd.read_csv(outputs[0]).loc[0, ["low", "high"]].tolist() == pytest.approx((0, 0) if paired else welch)


def test_the_rows_alone_give_the_paired_interval_over_seeds(tmp_path):
    by_system = {"one": [52.0, 61.5, 47.25], "other": [50.0, 55.0, 46.0]}
    for system, values in by_system.items():
        for seed, value in enumerate(values):
            run = {"system": system, "corpus": "clips", "scale": "all", "seed": seed}
            scores = {"toy": {"convention": "ptc-pcfg", "c_f1": 0, "s_f1": value}}
            write_row(tmp_path / f"{system}-{seed}/summary.csv", run, scores)
    merge_rows(tmp_path.glob("*/summary.csv"), tmp_path / "runs.csv")
    outputs = [tmp_path / f"differences.{suffix}" for suffix in ("csv", "md", "tex", "png", "pdf")]

    def redraw(seeds):
        sides = ([f"{system}/clips/all/seed-{seed}" for seed in range(seeds)] for system in by_system)
        redraw_differences([Contrast(*sides, ["toy"])], tmp_path / "runs.csv", *outputs)

    redraw(3)
    expected = stats.ttest_rel(*by_system.values()).confidence_interval()
    assert pd.read_csv(outputs[0]).loc[0, ["low", "high"]].tolist() == pytest.approx(expected, abs=1e-4)
    assert "over seeds alone" in outputs[1].read_text()
    with pytest.raises(InputError, match="no row of the run one/clips/all/seed-3"):
        redraw(4)
