import numpy as np
import pytest
from scipy import stats

from vidgram.report.intervals import difference


def test_two_baselines_get_the_paired_interval():
    first, second = np.random.default_rng(0).uniform(0, 100, (2, 1, 30))
    expected = stats.ttest_rel(first[0], second[0]).confidence_interval()
    assert difference(first, second, fixed=(True, True))[1:] == pytest.approx(expected)


def test_equal_sentences_leave_welchs_interval():
    first, second = np.array([50.0, 55, 47]), np.array([40.0, 41, 38, 45])
    expected = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert difference(*(np.tile(seeds[:, None], 9) for seeds in (first, second)))[1:] == pytest.approx(expected)


def test_one_seed_gives_no_interval():
    assert difference(np.array([[3.0, 5]]), np.array([[1.0, 1], [2, 0]])) == (3, None, None)


def test_the_interval_covers_the_truth_when_both_seeds_and_sentences_vary():
    random = np.random.default_rng(1)

    def system(mean):
        return mean + random.normal(0, 2, (5, 1)) + random.normal(0, 10, 100) + random.normal(0, 10, (5, 100))

    gaps = [difference(system(53), system(50)) for _ in range(500)]
    assert 0.93 < np.mean([gap.low < 3 < gap.high for gap in gaps]) < 0.98
