import csv
from dataclasses import replace

import pytest

from vidgram.base.errors import InputError
from vidgram.report.claims import CLAIMS, Key, verdict
from vidgram.report.comparison import write_comparison
from vidgram.report.published import published_results
from vidgram.report.results import HOURS, Estimate
from vidgram.report.rows import write_row

PUBLISHED = {Key(result.system, result.corpus, result.scale): result for result in published_results()}
PTC = Key("ptc-pcfg", "howto100m", "592k")


@pytest.fixture
def imitate(tmp_path):
    """Write runs whose F1 has a published result's mean (plus `shift`) and standard deviation."""

    def imitate(key, shift=0, steps=(-1, 0, 1), **run):
        result = PUBLISHED[key]
        about = {"label": result.label, "corpus_label": result.corpus_label, "data": "invented $x$", "encoders": "tiny"}
        for seed, step in enumerate(steps):
            scores = {name: {"convention": "kim", "references": "invented trees"} for name in result.benchmarks}
            for (name, metric), estimate in result.estimates.items():
                if metric.endswith("f1"):
                    scores[name][metric] = estimate.mean + shift + step * (estimate.sd or 0)
            path = tmp_path / f"row-{len(list(tmp_path.iterdir()))}.csv"
            write_row(path, key._asdict() | about | {"seed": seed} | run, scores)

    return imitate


@pytest.fixture
def compare(tmp_path):
    def compare(**options):
        paths = [tmp_path / name for name in ("numbers.csv", "claims.csv", "comparison.md")]
        write_comparison(tmp_path.glob("row-*"), *paths, **options)
        numbers, claims, markdown = (path.read_text(encoding="utf-8") for path in paths)
        return list(csv.DictReader(numbers.splitlines())), list(csv.DictReader(claims.splitlines())), markdown

    return compare


def test_the_papers_numbers_bear_out_all_its_claims_but_one(imitate, compare):
    for key in PUBLISHED:
        imitate(key)
    numbers, claims, _ = compare()
    assert {line["difference"] for line in numbers if line["metric"].endswith("f1")} == {"0.0"}
    assert all(line["our_margin"] == line["published_margin"] for line in claims)
    assert {(line["claim"], line["our_verdict"]) for line in claims if line["our_verdict"] != "holds"} == {
        ("experts-beat-milnce", "does not hold")
    }
    failures = [(line["measure"], line["our_margin"]) for line in claims if float(line["our_margin"]) <= 0]
    assert failures == [("MSR-VTT C-F1", "-0.8"), ("MSR-VTT S-F1", "-0.9")]
    # The gains that the text of section 4.4 quotes.
    quoted = [line["our_margin"] for line in claims if line["claim"] in ("narration-helps", "ptc-beats-in-domain")]
    assert quoted == ["18.1", "21.7", "1.4", "6.3", "16.7", "2.8"]


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim.name)
def test_no_claim_holds_if_all_results_tie_or_none_exists(claim):
    tied = {
        key: replace(result, estimates=dict.fromkeys(result.estimates, Estimate(50, 1)))
        for key, result in PUBLISHED.items()
    }
    assert (verdict(claim, tied), verdict(claim, {})) == ("does not hold", "not enough runs")


@pytest.mark.parametrize(
    ("shift", "steps", "expected"),
    [(0, (-1, 1), "holds"), (-3, (-1, 1), "does not hold"), (0, (0,), "not enough runs")],
)
def test_a_verdict_follows_our_runs(imitate, compare, shift, steps, expected):
    imitate(PTC, shift, steps)
    imitate(PTC._replace(system="mmc-pcfg"))
    _, claims, markdown = compare()
    assert {line["our_verdict"] for line in claims if line["claim"] == "ptc-beats-mmc"} == {expected}
    assert f"ptc-beats-mmc: {expected}" in markdown


@pytest.mark.parametrize(
    ("shift", "steps", "spread", "within"),
    [(7.4, (-1, 0, 1), 5.3 * 2**0.5, "yes"), (-7.6, (-1, 0, 1), 5.3 * 2**0.5, "no"), (5.4, (0,), 5.3, "no")],
)
def test_the_spread_combines_both_sides(imitate, compare, shift, steps, spread, within):
    imitate(PTC, shift, steps, seconds=3600, processor="Abacus")
    numbers, _, markdown = compare()
    ours = {(line["benchmark"], line["metric"]): line for line in numbers if line["ours"]}
    line = ours["didemo", "s_f1"]
    assert (float(line["difference"]), float(line["spread"])) == pytest.approx((shift, spread), abs=1e-4)
    assert line["within_spread"] == within
    assert [ours[HOURS][name] for name in ("difference", "within_spread", "our_hardware")] == ["-9.0", "", "Abacus"]
    assert "square root" in markdown


def test_another_corpus_joins_only_when_named_and_the_output_says_so(imitate, compare):
    imitate(PTC, corpus="toy")
    numbers, _, markdown = compare()
    assert len(numbers) == sum(len(result.estimates) for result in PUBLISHED.values())
    assert not any(line["ours"] for line in numbers) and "no counterpart: 1" in markdown
    numbers, claims, markdown = compare(corpus="toy")
    assert r"invented \$x\$" in markdown and "toy takes the place of HowTo100M" in markdown
    for text in str(numbers), str(claims), markdown:
        assert all(fact in text for fact in ("toy", "tiny", "invented trees", "kim"))


def test_two_decoders_are_refused(imitate, compare, tmp_path):
    imitate(PTC, decoder="viterbi")
    imitate(PTC, decoder="minimum-risk")
    with pytest.raises(InputError, match="several recipes or decoders"):
        compare()
    assert not (tmp_path / "comparison.md").exists()
