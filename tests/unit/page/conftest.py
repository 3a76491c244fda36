import os
import shutil

import pytest

from vidgram.corpus.dataset import build_dataset
from vidgram.corpus.sentences import Sentence
from vidgram.files import write_record
from vidgram.page.clips import sample_clips
from vidgram.page.document import CorpusFiles, write_page
from vidgram.page.grammars import GrammarFiles
from vidgram.page.symbols import describe_grammar
from vidgram.report.rows import merge_rows, write_row
from vidgram.report.spreadsheet import write_csv
from vidgram.training.settings import RUN_VERSION
from vidgram.trees import Span, Tree, write_trees

ODD = "<b>$x$</script>"
SENTENCES = [
    "the dog sees a cat",
    "die größte Zwiebel schneiden",
    "我们 切 洋葱",
    "<b> </script> $x$ <!-- {{7*7}} &amp; \"'",
]


def branching(sentence, side):
    words = tuple(sentence.split())
    length = len(words)
    spans = [Span(n, length, "N1") if side == "right" else Span(0, length - n, "N2") for n in range(length - 1)]
    return Tree(words, tuple(spans), ("T0",) * length)


def reference(sentence):
    if sentence != SENTENCES[0]:
        return branching(sentence, "left")
    spans = Span(0, 5, "S"), Span(0, 2, "NP"), Span(2, 5, "VP"), Span(3, 5, "NP")
    return Tree(tuple(sentence.split()), spans, ("DT", "NN", "VBZ", "DT", "NN"))


@pytest.fixture(scope="session")
def make_page(tmp_path_factory):
    """The page of an invented study, whose two grammars branch to the right and to the left."""

    def make_page(scored=True, sides=("right", "left"), scales=(10, 20), seeds=(1, 2), **columns):
        folder = tmp_path_factory.mktemp("page")
        build_dataset([Sentence(text, ODD, 1, 2, tuple(text.split())) for text in SENTENCES], folder / "dataset")
        sample_clips(folder / "dataset", [], None, 4, folder / "clips.json")
        counts = {"stage": "harvest", "measure": "sentences dropped: too long", "value": 12345}
        write_csv(folder / "counts.csv", list(counts), [counts])
        write_trees(map(reference, SENTENCES), folder / "gold.trees")
        grammars = []
        for side in sides:
            for scale in scales:
                for seed in seeds:
                    run = {"system": side, "label": f"{side} {ODD}", "corpus": "toy", "corpus_label": "烹饪"}
                    run |= {"scale": scale, "sentences": scale, "seed": seed, "nats_per_word": 3 + seed, "seconds": 90}
                    run |= {"data": f"invented {ODD}", "encoders": "video: toy eyes; spans: toy ears", **columns}
                    scores = {"c_f1": 30, "s_f1": scale + 2 * seed, "convention": "kim", "references": "invented trees"}
                    write_row(folder / f"row-{side}-{scale}-{seed}.csv", run, {"gold": scores} if scored else {})
            trees = [branching(text, side) for text in SENTENCES]
            write_trees(trees, folder / f"{side}.trees")
            benchmarks = {"gold": (folder / "gold.trees", folder / f"{side}.trees")} if scored else {}
            describe_grammar(trees, benchmarks, 10, folder / f"{side}.json")
            curve = [{"step": step, "nats_per_word": 10 / step, "matching": 0} for step in (1, 2, 4)]
            write_record(folder / "run.json", "run", RUN_VERSION, {"curve": curve})
            row = folder / f"row-{side}-{scales[-1]}-{seeds[0]}.csv"
            grammars.append(GrammarFiles(row, folder / f"{side}.json", [folder / "run.json"] * len(seeds)))
        merge_rows(list(folder.glob("row-*.csv")), folder / "runs.csv")
        corpus = CorpusFiles("烹饪", ODD, "de", folder / "counts.csv", folder / "clips.json")
        write_page(folder / "report.html", ODD, runs=folder / "runs.csv", corpora={"toy": corpus}, grammars=grammars)
        return folder / "report.html"

    return make_page


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    webdriver = pytest.importorskip("selenium.webdriver")
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium and chromedriver are not on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync window-size=1280,900" + (" no-sandbox" if os.geteuid() == 0 else "")
    for flag in [*flags.split(), f"user-data-dir={tmp_path_factory.mktemp('chromium')}"]:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser
