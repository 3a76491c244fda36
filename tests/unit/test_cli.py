import json
import platform
import re
import subprocess
import sys
from pathlib import Path

import nltk
import pytest

from tests.models import SMALL
from vidgram import train
from vidgram.base.errors import InputError
from vidgram.cli import main

TINY = [f"--set=grammar.{key}={value}" for key, value in SMALL.model_dump(exclude_defaults=True).items()]


@pytest.fixture
def vidgram(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(*arguments, status=0):
        try:
            main(arguments)
            code = 0
        except SystemExit as stop:
            code = stop.code
        captured = capsys.readouterr()
        assert code == status, captured.err
        return captured

    return call


def leaves(output):
    return [nltk.Tree.fromstring(line).leaves() for line in output.splitlines()]


def test_harvest_train_parse_and_score(vidgram, tmp_path):
    (tmp_path / "soup.srt").write_text("1\n00:00:00,000 --> 00:00:08,000\nChop the big onion. Then fry it gently.\n")
    vidgram("harvest", "soup.srt", "-o", "soup.jsonl")
    last = json.loads((tmp_path / "soup.jsonl").read_text().splitlines()[-1])
    assert [last[key] for key in ("video", "start", "end", "words")] == ["soup", 4, 8, ["then", "fry", "it", "gently"]]

    vidgram("train", "soup.jsonl", "-o", "grammar", "--seed", "3", *TINY)
    (tmp_path / "gold").write_text("(S (NP (X The) (X -LRB-)) (X fry))\n")
    (tmp_path / "ours").write_text(vidgram("parse", "grammar", "--trees", "gold").out)
    assert leaves((tmp_path / "ours").read_text()) == [["The", "-LRB-", "fry"]]
    assert json.loads(vidgram("score", "gold", "ours", "--json").out)["scored"] == 1


@pytest.mark.parametrize(("baseline", "f1"), [("left", 100), ("right", 0)])
def test_baselines_score_against_unlabelled_brackets(vidgram, tmp_path, baseline, f1):
    (tmp_path / "gold").write_text("( ( the dog ) barks )\n")
    (tmp_path / "ours").write_text(vidgram("parse", baseline, "--trees", "gold").out)
    scores = json.loads(vidgram("score", "gold", "ours", "--json").out)
    assert (scores["c_f1"], scores["s_f1"]) == (f1, f1)


def test_every_line_gets_a_tree(vidgram, tmp_path):
    (tmp_path / "lines").write_bytes(b"\xef\xbb\xbfStir it, slowly!\r\n\r\nsalt\r\nuse f(x)y now")
    output = vidgram("parse", "right", "lines")
    assert leaves(output.out) == [["stir", "it", "slowly"], [], ["salt"], ["use", "f-LRB-x-RRB-y", "now"]]
    assert "Line 2 has no words" in output.err
    assert leaves(vidgram("parse", "right", "lines", "--tokenized").out)[0] == ["Stir", "it,", "slowly!"]


def test_an_overlong_line_is_flat_and_odd_words_stay_words(vidgram, tmp_path):
    (tmp_path / "lines").write_text("w " * 301 + "\n( <b> $x$ =1+1\n" + "a!" * 10**5 + " b\n")
    output = vidgram("parse", "right", "lines", "--tokenized")
    long, odd, _ = map(nltk.Tree.fromstring, output.out.splitlines())
    assert (len(long), odd.leaves()) == (301, ["-LRB-", "<b>", "$x$", "=1+1"])
    assert output.err == "warning: Line 1 has over 300 words, and gets a flat tree.\n"
    assert leaves(vidgram("parse", "right", "lines").out)[2] == ["a!" * 10**5, "b"]


def test_a_raw_treebank_is_parsed_and_scored(vidgram, tmp_path):
    (tmp_path / "gold").write_text("( (S (NP-SBJ (-NONE- *))\n (VP (VB Cut) (NP (DT the) (NN bread))) (. .)) )\n")
    (tmp_path / "ours").write_text(vidgram("parse", "right", "--trees", "gold", "--normalise").out)
    assert leaves((tmp_path / "ours").read_text()) == [["cut", "the", "bread"]]
    assert json.loads(vidgram("score", "gold", "ours", "--normalise", "--json").out)["s_f1"] == 100


def test_text_as_windows_saves_it_trains_the_same_grammar(vidgram, tmp_path):
    (tmp_path / "clean").write_text("cut the bread\nadd salt\n")
    (tmp_path / "saved").write_bytes(b"\xef\xbb\xbfCut the bread.\r\n\r\n  ADD salt  \r\n")
    for name in ("clean", "saved"):
        vidgram("train", name, "-o", f"{name}-grammar", *TINY)
    assert len({path.read_bytes() for path in tmp_path.glob("*-grammar/grammar.safetensors")}) == 1


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (b"", ["train", "absent", "-o", "out"], "absent: No such file"),
        (b"", ["train", "in.txt", "-o", "out"], "no sentence to train on"),
        (b'{"words": ["a", "b"]}\n{"words": "a b"}', ["train", "in.txt", "-o", "out"], 'line 2 needs "words"'),
        ("a b".encode("utf-16"), ["train", "in.txt", "-o", "out"], "not UTF-8"),
        (b"a b", ["train", "in.txt", "-o", "out", "--set", "grammar.nonterminal=3"], "did you mean 'nonterminals'"),
        (b"a b", ["train", "in.txt", "-o", "out", "--epochs", "0"], "epochs: Input should be greater than 0"),
        (b"a b", ["train", "in.txt", "-o", "in.txt"], "in.txt: File exists"),
        (b"a b", ["parse", "rihgt", "in.txt"], "neither a grammar's folder nor"),
        (b"a b", ["parse", ".", "in.txt"], "holds no finished grammar"),
        (b"(S (X a)", ["score", "in.txt", "in.txt"], "never closed"),
        (b"((A DOG) (SAW (A CAT)))", ["parse", "right", "--trees", "in.txt"], "a label or a word"),
        (b"Stir it.", ["harvest", "in.txt", "-o", "out", "--report", "in.txt"], "one of the inputs"),
        (b"nun warten wir " * 50, ["harvest", "in.txt", "-o", "out", "--language", "de"], "--punctuator"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_message_and_leaves_nothing(vidgram, tmp_path, content, arguments, message):
    (tmp_path / "in.txt").write_bytes(content)
    output = vidgram(*arguments, status=1)
    assert message in output.err.splitlines()[-1]
    assert (output.out, output.err.count("error:")) == ("", 1)
    assert [path.name for path in tmp_path.iterdir()] == ["in.txt"]


def test_parse_reads_standard_input_and_a_baseline_needs_no_torch():
    program = (
        "import sys, vidgram.cli; vidgram.cli.main(['parse', 'left', '--tokenized']); assert 'torch' not in sys.modules"
    )
    result = subprocess.run([sys.executable, "-c", program], input="a b c\n", capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "(X (X (X a) (X b)) (X c))\n")


@pytest.mark.parametrize(
    ("typed", "passed"),
    [
        ("--cores 2 all", "--cores 2 all"),
        ("--configfile a.yaml b.yml figure2 -n", "--configfile a.yaml b.yml -n -- figure2"),
        ("--configfile mine --config data=x all -- table1", "--configfile mine --config data=x -- all table1"),
    ],
)
def test_run_hands_snakemake_its_arguments_with_targets_kept_apart(vidgram, monkeypatch, typed, passed):
    commands = []
    monkeypatch.setattr("snakemake.cli.main", commands.append)
    for name in ("a.yaml", "b.yml", "mine"):
        Path(name).write_text("study: example")
    vidgram("run", *typed.split())
    assert commands[0][3:] == passed.split()


@pytest.mark.parametrize(
    ("typed", "passed", "message"),
    [
        ("", "", "synthetic example"),
        ("-d study --cores 2 all", "--configfile=study/vidgram.yaml -d study --cores 2 all", "Running the study"),
        ("-d study --configfile b.yaml", "-d study --configfile b.yaml", "vidgram.yaml is not read"),
    ],
)
def test_run_says_which_study_it_runs(vidgram, tmp_path, monkeypatch, typed, passed, message):
    commands = []
    monkeypatch.setattr("snakemake.cli.main", commands.append)
    (tmp_path / "b.yaml").touch()
    (tmp_path / "study").mkdir()
    (tmp_path / "study/vidgram.yaml").touch()
    assert message in vidgram("run", *typed.split()).err
    assert commands[0][3:] == passed.split()


def test_doctor_names_what_is_there_and_what_will_be_fetched(vidgram, tmp_path, pytestconfig):
    (tmp_path / "mine/transcripts").mkdir(parents=True)
    (tmp_path / "mine/transcripts/cooking-asr.tar.gz").write_bytes(b"text")
    config = str(pytestconfig.rootpath / "configs/english.yaml")
    report = vidgram("doctor", "--configfile", config, "--config", "data=mine").out
    states = {line[9:].partition(":")[0]: line[:9].strip() for line in report.splitlines()}
    assert states["mine/transcripts/cooking-asr.tar.gz"] == "ok"
    assert states["mine/transcripts/farming-whisper.tar.gz"] == "to fetch"
    assert states["mine/benchmarks/didemo/test_data.json"] == "to fetch"
    assert "sentence-transformers/all-MiniLM-L6-v2" in states and "GB in all" in report


def test_the_help_of_run_is_short_and_leads_to_snakemakes(vidgram):
    ours = vidgram("run", "all", "--help").out
    assert len(ours.splitlines()) < 30
    theirs = vidgram("run", "--snakemake-help").out
    assert set(re.findall("--[a-z-]+", ours)) - set(re.findall("--[a-z-]+", theirs)) == {"--snakemake-help"}


def test_windows_is_refused_before_anything_is_written(vidgram, tmp_path, monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Windows")
    (tmp_path / "text").write_text("chop the onion\n")
    assert "WSL" in vidgram("train", "text", "-o", "grammar", status=1).err
    assert "WSL" in vidgram("run", status=1).err
    with pytest.raises(InputError, match="WSL"):
        train("text", "grammar")
    assert [file.name for file in tmp_path.iterdir()] == ["text"]
    assert leaves(vidgram("parse", "right", "text").out) == [["chop", "the", "onion"]]


def test_doctor_passes_the_example_unless_ffmpeg_is_missing(vidgram, request):
    assert "MISSING" not in vidgram("doctor").out
    request.getfixturevalue("no_ffmpeg")
    report = vidgram("doctor", status=1)
    assert "ffmpeg, ffprobe" in report.err and "vidgram install ffmpeg" in report.out
