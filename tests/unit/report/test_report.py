import csv
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from pydantic import ValidationError

from vidgram.base.errors import InputError
from vidgram.evaluation.scoring import score
from vidgram.evaluation.trees import Span, Tree
from vidgram.report.figures import draw_figure
from vidgram.report.published import published_results
from vidgram.report.rows import merge_rows, read_rows, write_row
from vidgram.report.settings import FigureSettings, TableSettings
from vidgram.report.tables import write_table

PUBLISHED = yaml.safe_load((Path(__file__).parents[3] / "configs/published.yaml").read_text())
AWKWARD = r"=1+1 | <b>*a*_b $\x$ 5% & [c] --d"
FIGURE = {"name": "figure", "benchmark": "didemo", "corpus": "toy"}


@pytest.fixture
def row(tmp_path):
    """Write the row of an invented run."""

    def row(s_f1, benchmarks=("didemo",), references="invented trees", **run):
        defaults = {"system": "c-pcfg", "label": "C-PCFG", "corpus": "toy", "corpus_label": "Toy"}
        defaults |= {"scale": "29.6k", "sentences": 29600, "seed": 1, "data": "synthetic", "encoders": "tiny"}
        scores = {"c_f1": s_f1 - 1, "s_f1": s_f1, "convention": "kim", "references": references}
        path = tmp_path / f"row-{len(list(tmp_path.glob('row-*')))}.csv"
        write_row(path, defaults | run, {name: scores | {"label": name.upper()} for name in benchmarks})
        return path

    return row


@pytest.fixture
def rows(row):
    return [
        *(row(value, seed=seed, seconds=7200) for seed, value in [(3, 54), (1, 50), (2, 52)]),
        *(row(value, seed=seed, scale="1k", sentences=1000) for seed, value in [(1, 40), (2, 44)]),
        row(57, ("didemo", "msrvtt"), system="right", label="Right", corpus="", scale="", seed=None),
    ]


@pytest.fixture
def table(tmp_path):
    def table(rows, /, **settings):
        paths = [tmp_path / f"table.{suffix}" for suffix in ("csv", "md", "tex")]
        write_table(rows, TableSettings(**{"name": "table"} | settings), *paths)
        text, markdown, latex = (path.read_text(encoding="utf-8") for path in paths)
        return list(csv.DictReader(text.splitlines())), markdown, latex

    return table


@pytest.fixture
def figure(tmp_path, drawn):
    """Draw a figure, and return it with the bytes of its files."""

    def figure(rows, **settings):
        paths = [tmp_path / "figure.png", tmp_path / "figure.pdf"]
        draw_figure(rows, FigureSettings(**FIGURE | {"dpi": 50} | settings), *paths)
        return drawn[-1], [path.read_bytes() for path in paths]

    return figure


def legend(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


def test_a_row_keeps_real_scores_and_free_columns(tmp_path):
    tree = Tree(("a", "b", "c"), (Span(0, 2, "NP"),))
    run = {"system": "x", "label": AWKWARD, "data": "'quoted'", "device": "cpu", "elbo": -1.5}
    write_row(tmp_path / "row.csv", run, {"toy": score([tree], [tree]).as_dict()})
    (cells,) = csv.DictReader((tmp_path / "row.csv").read_text().splitlines())
    assert (cells["label"], cells["elbo"], cells["toy:scored"]) == (f"'{AWKWARD}", "-1.5", "1")
    (read,) = read_rows([tmp_path / "row.csv"])
    assert (read.label, read.data, read.device) == (AWKWARD, "'quoted'", "cpu")
    assert (read.scores["toy"].NP, read.scores["toy"].VP) == (100, None)


def test_the_merged_file_alone_rebuilds_the_table(rows, table, tmp_path):
    merged, again = tmp_path / "runs.csv", tmp_path / "again.csv"
    merge_rows(rows, merged)
    merge_rows([*reversed(rows), merged], again)
    assert merged.read_bytes() == again.read_bytes()
    assert len(merged.read_text().splitlines()) == 1 + len(rows)
    assert table([merged]) == table(rows)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (",", ";", "separated by commas"),
        ("\n2,", "\n3,", "line 2 has format version '3'"),
        ("50.0", "fifty", "line 2, column didemo:s_f1.*'fifty'"),
        ("50.0", "50,0", "line 2 has .* cells"),
    ],
)
def test_a_damaged_file_of_runs(row, old, new, message):
    path = row(50.0)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        read_rows([path])


def test_a_table_gives_every_seed_with_mean_sd_and_n(rows, table):
    records, markdown, latex = table(rows, metrics=["s_f1", "hours"])
    cell = {name: records[-2][name] for name in ("scale", "mean", "sd", "n", "seeds", "values")}
    assert list(cell.values()) == ["29.6k", "52.0", "2.0", "3", "1 2 3", "50.0 52.0 54.0"]
    assert (records[0]["system"], records[0]["sd"], records[0]["n"]) == ("right", "", "1")
    assert "| C-PCFG | Toy (29.6k) | 3 | 52.0 ± 2.0 ‡ | \N{EN DASH} | 2.0 ± 0.0 |" in markdown
    assert r"C-PCFG & Toy (1k) & 2 & 42.0 $\pm$ 2.8 \ddag{} & -- & -- \\" in latex


def test_a_table_of_retrieval_has_the_matchers_and_names_chance(row, table):
    found = {"retrieval_at_5": 30, "retrieval_at_10": 50, "retrieval_clips": 50, "retrieval_sentences": 1000}
    matchers = [row(50, system="b", label="B", seed=seed, retrieval_at_1=10 + seed, **found) for seed in (1, 3)]
    records, markdown, _ = table([row(40), *matchers], metrics=["retrieval"])
    assert {record["system"] for record in records} == {"b"}
    assert "| B | Toy (29.6k) | 2 | 12.0 ± 1.4 | 30.0 ± 0.0 | 50.0 ± 0.0 |" in markdown
    assert "1,000 sentences of 50 clips, where chance has 2.0 at R@1, 10.0 at R@5, 20.0 at R@10." in markdown


def test_every_format_says_what_made_it(rows, table, figure):
    records, markdown, latex = table(rows)
    footnote = " ".join(figure(rows)[0].texts[-1].get_text().split())
    for text in str(records[-1]), markdown, latex, footnote:
        assert all(fact in text for fact in ("synthetic", "tiny", "invented trees", "kim", "sample"))


def test_the_papers_row_follows_ours_where_it_has_one(rows, table):
    records, markdown, _ = table(rows, paper=True, metrics=["s_f1"], benchmarks=["didemo"])
    assert [(record["source"].split()[0], record["corpus"], record["mean"]) for record in records] == [
        ("measured", "", "57.0"),
        ("published", "", "57.5"),
        ("measured", "toy", "42.0"),
        ("measured", "toy", "52.0"),
        ("published", "howto100m", "47.7"),
    ]
    assert "*C-PCFG (published)* | *HowTo100M (29.6k)*" in markdown


def test_runs_that_differ_are_never_averaged(row, table):
    _, markdown, _ = table([row(50, decoder="viterbi"), row(60, decoder="mbr")], metrics=["s_f1"])
    assert "| mbr | 1 | 60.0 |" in markdown and "| viterbi | 1 | 50.0 |" in markdown
    with pytest.raises(InputError, match="Keep one"):
        table([row(50), row(51)])
    with pytest.raises(InputError, match="cannot be averaged"):
        table([row(50), row(51, seed=2, references="other")])
    with pytest.raises(InputError, match="cannot be compared"):
        table([row(50), row(51, system="other", references="other")])


def test_a_cell_with_fewer_seeds_says_so(row, table):
    _, markdown, _ = table([row(50, ("didemo", "msrvtt")), row(52, seed=2)], metrics=["s_f1"])
    assert "| 2 | 51.0 ± 1.4 | 50.0 (n = 1) |" in markdown


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rows": [{"systems": ["ptc"]}]}, "selects no result"),
        ({"benchmarks": ["didmeo"]}, "no result has scores on didmeo, only on didemo, msrvtt"),
        ({"metrics": ["NP"]}, "no value for NP"),
    ],
)
def test_an_empty_table_is_an_error(rows, table, tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        table(rows, **settings)
    assert not list(tmp_path.glob("*table*"))


def test_text_stays_text(row, table, figure):
    rows = [row(50, label=AWKWARD, data=AWKWARD)]
    records, markdown, latex = table(rows, caption=AWKWARD)
    assert records[0]["label"] == records[0]["data"] == f"'{AWKWARD}"
    assert markdown.count(r"=1+1 \| \<b\>\*a\*\_b \$\\x\$ 5% \& \[c\] --d") == 4
    assert latex.count(r"{*}a{*}\_b \$\textbackslash{}x\$ 5\% \& {[}c{]} -{}-d") == 4
    assert legend(figure(rows, title=AWKWARD)[0].axes[0]) == [f"{AWKWARD} (50.0)"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(row, table, tmp_path):
    _, _, latex = table([row(50, label=f"[{AWKWARD}", data=AWKWARD)], caption=AWKWARD, paper=True)
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "page.tex").write_text(f"{preamble}\n{latex}\\end{{document}}", encoding="utf-8")
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "page"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout


def test_outputs_select_only_the_runs_they_show():
    blocks = [{"systems": ["right", "c-pcfg"], "scales": [500]}, {"corpora": ["clips"]}]
    table = TableSettings(name="t", rows=blocks)
    figure = FigureSettings(**FIGURE, in_domain=["mmc-pcfg"])
    expected = {
        ("right", "", ""): (True, True),
        ("left", "", ""): (False, False),
        ("c-pcfg", "toy", "500"): (True, True),
        ("c-pcfg", "toy", "1k"): (False, True),
        ("ptc-pcfg", "clips", "all"): (True, False),
        ("mmc-pcfg", "didemo", "all"): (False, True),
    }
    assert {run: (table.selects(*run), figure.selects(*run)) for run in expected} == expected
    assert not TableSettings(name="t", paper="only").selects("right", "", "")
    with pytest.raises(ValidationError, match="name"):
        TableSettings(name="a/b")


def test_a_figure_draws_means_bands_and_baselines(rows, figure):
    ours, theirs = figure(rows, paper=True, colours={"c-pcfg": "red"})[0].axes
    curve, level = ours.lines[-2:]
    assert (ours.get_xscale(), curve.get_color()) == ("log", "red")
    assert curve.get_xydata().tolist() == [[1000, 42], [29600, 52]]
    assert list(level.get_ydata()) == [57, 57]
    band = ours.collections[0].get_paths()[0].vertices
    assert {y for x, y in band if x == 29600} == {50, 54}
    assert "Published" in theirs.get_title()
    assert legend(theirs) == ["C-PCFG (58.5)", "Right-branching (57.5)"]


def test_a_lone_point_has_a_bar_of_its_deviation(row, figure):
    (axes,) = figure([row(48, seed=1), row(50, seed=2), row(52, seed=3)])[0].axes
    (bar,) = axes.collections[0].get_segments()
    assert bar[:, 1].tolist() == [48, 52]


def test_figures_are_reproducible(rows, figure, monkeypatch):
    _, first = figure(rows)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    assert figure(rows[::-1])[1] == first


def test_the_papers_figure_needs_no_runs(figure):
    choice = {"corpus": "howto100m", "systems": ["ptc-pcfg"], "in_domain": ["mmc-pcfg"], "baselines": []}
    (axes,) = figure([], paper="only", **choice)[0].axes
    assert legend(axes) == ["PTC-PCFG (65.2)", "MMC-PCFG, in-domain (58.9)"]
    assert [tick.get_text() for tick in axes.get_xticklabels()] == ["29.6k", "296k", "592k", "1.2M", "2.4M"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"colours": {"c-pcfg": "bleu"}}, "not a colour"), ({"benchmark": "msrvtt"}, "no model trained on toy")],
)
def test_a_figure_that_cannot_be_drawn(rows, figure, settings, message):
    with pytest.raises(InputError, match=message):
        figure(rows, **settings)


def test_the_published_numbers_give_the_gains_of_section_4_4():
    def best(benchmark, system, corpus):
        chosen = (item for item in published_results() if (item.system, item.corpus) == (system, corpus))
        return max(item.estimates[benchmark, "s_f1"].mean for item in chosen)

    for benchmark, gains in {"didemo": (18.1, 6.3), "youcook2": (21.7, 16.7), "msrvtt": (1.4, 2.8)}.items():
        data = best(benchmark, "c-pcfg", "howto100m") - best(benchmark, "c-pcfg", benchmark)
        model = best(benchmark, "ptc-pcfg", "howto100m") - best(benchmark, "mmc-pcfg", benchmark)
        assert (data, model) == pytest.approx(gains)


@pytest.mark.parametrize(
    ("index", "title"),
    [
        (0, "Table 1: Performance comparison across"),
        (1, "Table 2: Performance comparison across"),
        (2, "Table 1: The approximate"),
        (3, "Table 2: Performance comparison on"),
        (4, "Table 3: Performance comparison on"),
        (5, "Table 4: Performance comparison on"),
    ],
)
def test_the_published_config_reprints_each_table_in_order(shared, table, index, title):
    def numbers(text):
        cells = (re.findall(r"(?<![\w(.,])\d+(?:\.\d+)?(?![\w.,)])", line) for line in text.splitlines())
        return [list(map(float, line)) for line in cells if line]

    printed = (shared / "papers/ptc-pcfg.txt").read_text(encoding="utf-8").split(title)[1].split("\n\n")[1]
    ours = table([], **PUBLISHED["tables"][index])[1].split("\n\n")[1]
    assert numbers(ours) == numbers(printed) != []


def test_the_cost_table_has_a_column_for_each_scale(row, table):
    machine = {"processor": "Abacus", "threads": 2}
    rows = [
        row(50, seconds=7200, **machine),
        row(50, seconds=9, scale="1k", sentences=1000, **machine),
        row(50, seconds=900, system="other", label="Other", **machine),
    ]
    records, markdown, _ = table(rows, metrics=["hours"], layout="scales", bold_best=True)
    assert "| Method | n | Toy 1k | Toy 29.6k |" in markdown
    assert "| C-PCFG | 1 | 0.0025 | 2.0 |\n| Other | 1 | \N{EN DASH} | **0.25** |" in markdown
    assert records[0]["hardware"] == "Abacus, 2 CPU threads" and "Abacus" in markdown
    with pytest.raises(ValidationError, match="one metric and one benchmark"):
        table(rows, layout="scales")


def test_the_hardware_note_tells_a_systems_training_sets_apart_where_it_differs(row, table):
    rows = [
        row(50, seconds=7200, processor="Abacus"),
        row(50, seconds=9, scale="1k", sentences=1000, processor="Slate"),
        row(50, seconds=900, system="other", label="Other", processor="Abacus"),
    ]
    note = "Hardware: C-PCFG on Toy (1k) \N{EN DASH} Slate; C-PCFG on Toy (29.6k), Other \N{EN DASH} Abacus."
    assert note in table(rows, metrics=["hours"])[1]


def test_rows_can_be_named_by_their_encoders(row, table):
    rows = [
        row(50, system="a", label="MM + LSTM"),
        row(60, system="b", label="B", encoders="video: V; spans: S"),
        row(40),
    ]
    _, markdown, latex = table(rows, metrics=["s_f1"], layout="encoders", bold_best=True)
    assert "| MM | LSTM | Toy (29.6k) | 1 | 50.0 |" in markdown and "| none (C-PCFG) | none |" in markdown
    assert r"V & S & Toy (29.6k) & 1 & \textbf{60.0}" in latex


def test_systems_at_a_single_scale_stand_side_by_side(row, figure):
    (axes,) = figure([row(50), row(50, system="other")])[0].axes
    first, second = (line.get_xdata()[0] for line in axes.lines if line.get_marker() in ("o", "^"))
    assert axes.get_xlim()[0] < first < 29600 < second < axes.get_xlim()[1]


def test_the_notes_tell_apart_a_systems_encoders_on_each_corpus(row, table):
    _, markdown, _ = table([row(50), row(50, corpus="wild", corpus_label="Wild", encoders="huge")])
    assert "C-PCFG on Toy \N{EN DASH} tiny; C-PCFG on Wild \N{EN DASH} huge." in markdown


def test_any_label_and_length_is_a_metric_beside_rows_that_lack_it(row, table, tmp_path):
    gold = Tree(tuple("abcdef"), (Span(0, 2, "WHNP"), Span(2, 4, "WHNP"), Span(4, 6, "NP")))
    scores = score([gold], [Tree(gold.words, gold.spans[:1])], "kim").as_dict() | {"references": "invented trees"}
    write_row(tmp_path / "new.csv", {"system": "new"}, {"didemo": scores})
    merge_rows([tmp_path / "new.csv", row(40)], merged := tmp_path / "runs.csv")
    cells, _, _ = table([merged], metrics=["labels", "c_f1_by_length", "s_f1"])
    assert [(cell["system"], cell["metric"], cell["mean"]) for cell in cells] == [
        ("new", "NP", "0.0"),
        ("new", "WHNP", "50.0"),
        ("new", "c_f1_6-10", "50.0"),
        ("new", "s_f1", "50.0"),
        ("c-pcfg", "s_f1", "40.0"),
    ]
    with pytest.raises(InputError, match=r"no value for WHPN, only for .*WHNP"):
        table([merged], metrics=["s_f1", "WHPN"])
    with pytest.raises(ValidationError, match="'s_f1_1-7' is no metric"):
        table([merged], metrics=["s_f1_1-7"])


@pytest.mark.parametrize("settings", [{}, {"layout": "encoders"}, {"layout": "scales", "metrics": ["hours"]}])
def test_every_form_of_table_names_the_trees_that_chose_a_run(row, table, settings):
    cells, markdown, latex = table(
        [row(50, chosen_on="dev.trees", seconds=9), row(40, system="b", seconds=9)], **settings
    )
    assert {(cell["system"], cell["chosen_on"]) for cell in cells} == {("c-pcfg", "dev.trees"), ("b", "")}
    assert sum("§" in line for line in markdown.splitlines() if line.startswith("|")) == 1
    assert all(re.search(r"not unsupervised: C-PCFG.* dev\.trees", text) for text in (markdown, latex))


def test_a_figure_marks_a_chosen_run_and_another_tool_is_no_baseline(row, figure, table):
    tool = row(90, system="tool", label="Tool", corpus="", scale="", seed=None, origin="a supervised parser")
    rows = [row(50, chosen_on="dev.trees"), tool]
    drawn, _ = figure(rows, baselines=["tool"])
    assert legend(drawn.axes[0]) == ["C-PCFG § (50.0)", "Tool (90.0)"]
    footnote = " ".join(drawn.texts[-1].get_text().split())
    assert "dev.trees" in footnote and "a supervised parser" in footnote
    assert "‡" not in table(rows)[1]


CITED = {"label": "Theirs", "source": "Someone (2020) [@some_one]", "scores": {"didemo": {"s_f1": [99, 1.25]}}}


@pytest.mark.parametrize("layout", ["methods", "languages"])
def test_a_cited_row_is_marked_in_every_format_and_never_bold(row, table, layout):
    rows = [row(50), row(40, system="other", label="Other")]
    records, markdown, latex = table(rows, cited=[CITED], bold_best=True, layout=layout)
    (line,) = (line for line in markdown.splitlines() if line.startswith("| *Theirs (cited)* |"))
    assert line.endswith("| *99.0 ± 1.2* |") and "**50.0**" in markdown
    assert "not measured here" in markdown and "Zhang" not in markdown
    assert r"\textit{Theirs (cited)}" in latex and r"Someone (2020) \cite{some_one}." in latex
    assert [records[-1][key] for key in ("source", "mean", "n")] == [f"published in {CITED['source']}", "99.0", ""]


def test_a_cited_score_without_a_column_is_refused(rows, table):
    with pytest.raises(InputError, match="Theirs needs scores among the table's: c_f1 on didemo"):
        table(rows, cited=[CITED], metrics=["c_f1"])


def test_a_caption_cites_and_the_rest_of_it_stays_text(rows, table):
    _, markdown, latex = table(rows, caption=r"As in [@kim_2019; @liu:23](ours), 5% [@a}\input{b] me@home")
    assert markdown.startswith(r"**As in [@kim_2019; @liu:23] (ours), 5% \[@a}\\input{b\] me@home**")
    assert r"\caption{As in \cite{kim_2019,liu:23}(ours), 5\% {[}@a\}\textbackslash{}input\{b{]} me@home}" in latex


def test_a_bare_tabular_is_the_floats_own_with_its_notes_as_comments(rows, table):
    whole, bare = (table(rows, caption="Two\nlines", latex=form)[2] for form in ("table", "tabular"))
    comments, tabular = bare.split(r"\begin{tabular}")
    assert all(line.startswith("% ") for line in comments.splitlines()) and "invented trees" in comments
    assert tabular.endswith("\\end{tabular}\n") and tabular.strip() in whole


def test_self_f1_is_the_mean_over_pairs_of_seeds(row, table, tmp_path):
    right, mixed = "(X (X a) (X (X b) (X (X c) (X d))))", "(X (X (X a) (X b)) (X (X c) (X d)))"
    rows = [row(57, system="right", corpus="", scale="", seed=None)]
    for seed, tree in enumerate([right, right, mixed]):
        (folder := tmp_path / f"seed-{seed}").mkdir()
        rows.append(row(50, seed=seed).rename(folder / "summary.csv"))
        (folder / "didemo.trees").write_text(f"{tree}\n(X (X too) (X short))\n")
    records, markdown, _ = table(rows, metrics=["s_f1", "self_f1"])
    # The three pairs have 100, 50 and 50.
    assert [(one["mean"], one["values"]) for one in records if one["metric"] == "self_f1"] == [
        ("66.6667", "75.0 75.0 50.0")
    ]
    assert "| 66.7 |" in markdown and "Self-F1 is" in markdown
    merge_rows(rows, tmp_path / "runs.csv")
    with pytest.raises(InputError, match="needs the trees of C-PCFG"):
        table([tmp_path / "runs.csv"], metrics=["self_f1"])
