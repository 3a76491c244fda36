from pathlib import Path

import pytest

from tests.media import GERMAN, film, srt
from vidgram.cli import main
from vidgram.settings import overlay
from vidgram.study.layers import workflow_folder
from vidgram.study.plan import Study
from vidgram.study.reading import read_config

MARKED, UNMARKED = srt((0, 2, "Wash the leek.")), srt((0, 2, "wash the leek"), (2, 4, "then dry it"))


@pytest.fixture
def init(tmp_path, monkeypatch, capsys):
    """Write {name: text} into a folder, run init, and give the study and what was printed."""
    monkeypatch.chdir(tmp_path)

    def init(files, *options, folder="in"):
        Path(folder).mkdir(exist_ok=True)
        for name, text in files.items():
            Path(folder, name).write_text(text)
        main(["init", folder, *options])
        layers = map(read_config, [workflow_folder() / "config.yaml", Path("vidgram.yaml")])
        return Study(overlay(*layers)), capsys.readouterr().out

    return init


def runs(study):
    return sorted((run.corpus, run.system) for run in study.runs.values())


def test_text_alone_trains_c_pcfg_and_nothing_of_the_example(init):
    study, output = init({"a.txt": "wash the leek\ndry it"}, folder='no: "Été" #1')
    corpus = study.config.corpora["text"]
    assert runs(study) == [("text", "c-pcfg")]
    assert (study.harvested, study.tables, study.figures, study.tree_figures) == (["text"], {}, {}, {})
    assert (corpus.text, corpus.punctuator, corpus.harvest.unpunctuated) == (('no: "Été" #1',), None, "cues")
    assert "each cue or line will be a sentence" in output


def test_videos_with_timed_text_add_ptc_pcfg_and_trees_add_a_table(init):
    study, _ = init({"a.srt": MARKED, "a.mp4": "", "gold.mrg": "( (S (NP (PRP We)) (VP (VBP wash))) )"})
    assert runs(study) == [("", "left"), ("", "random"), ("", "right"), ("videos", "c-pcfg"), ("videos", "ptc-pcfg")]
    assert (list(study.tables), study.config.benchmarks["reference"].normalise) == (["table1"], True)
    assert study.encoder("xclip")["rows_per_video"] is None


def test_a_mixed_folder_loses_no_text_and_names_its_models(init):
    film(Path("in/talk.mp4"), sound="sine=d=1")
    film(Path("in/silent.mp4"))
    files = {"a.en.srt": UNMARKED, "a.en-orig.srt": UNMARKED, "a.mp4": "", "b.srt": MARKED}
    study, output = init(files, "--punctuator", "some/model")
    assert runs(study) == [("text", "c-pcfg"), ("videos", "c-pcfg"), ("videos", "ptc-pcfg")]
    for corpus in map(study.config.corpora.get, study.harvested):
        assert corpus.transcriber in output and study.config.punctuators[corpus.punctuator].model in output
        assert (corpus.harvest.duplicates, corpus.harvest.unpunctuated) == ("first", "restore")
    assert study.config.corpora["videos"].min_coverage == 0
    assert "no subtitles or sound: 1 (first: in/silent.mp4)" in output

    study, output = init({}, "--force", "--transcriber", "none")
    assert (study.config.corpora["text"].punctuator, study.config.corpora["text"].transcriber) == (None, None)
    assert "name a model with --punctuator" in output
    assert "no subtitles: 1 (first: in/talk.mp4)" in output


@pytest.mark.parametrize(("language", "text"), [("de", GERMAN[:-1]), ("zh", "我们切洋葱")])
def test_another_language_must_be_named(init, capsys, language, text):
    with pytest.raises(SystemExit):
        init({f"a.{language}.srt": srt((0, 9, text))})
    assert "--language" in capsys.readouterr().err and not Path("vidgram.yaml").exists()
    harvest = init({}, "--language", language)[0].config.corpora["text"].harvest
    assert (harvest.language, harvest.unpunctuated) == (language, "cues")


def test_a_config_is_never_replaced_unasked(init):
    Path("vidgram.yaml").write_text("seeds: [1]")
    with pytest.raises(SystemExit):
        init({"a.srt": MARKED})
    assert Path("vidgram.yaml").read_text() == "seeds: [1]"
