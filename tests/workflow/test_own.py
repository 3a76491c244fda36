"""A user's own folder or sheet, through `vidgram init` and `vidgram run`."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import vidgram
from tests.media import film, srt
from tests.miniature_weights import write_text_encoder
from tests.models import SMALL
from tests.workflow.running import ROOT, Workflow
from vidgram.base.files import read_record
from vidgram.base.settings import overlay
from vidgram.cli import main
from vidgram.text.sentences import read_sentences

TINY = {"compute": {"device": "cpu"}, "threads": 1, "training": {"grammar": SMALL.model_dump()}}
SENTENCES = [
    f"{verb} the {noun}"
    for verb in ("cut", "wash", "fry", "peel")
    for noun in ("leek", "red onion", "pear", "big potato", "beet")
]
LINES = "".join(f"{sentence}.\n" for sentence in SENTENCES)


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Run init in a folder named kitchen, and then edit its config."""
    (tmp_path / "kitchen").mkdir()
    monkeypatch.chdir(tmp_path / "kitchen")

    def start(source, *changes, options=(), base=TINY):
        main(["init", source, *options])
        config = Path("vidgram.yaml")
        config.write_text(yaml.safe_dump(overlay(yaml.safe_load(config.read_text()), base, *changes)))
        return Workflow(Path.cwd())

    return start


def blocks(page, heading, language):
    section = (ROOT / "docs" / page).read_text().partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(rf"```{language}\n(.*?)```", section, re.S)


def test_plain_sentences_give_a_grammar_and_no_f1_table_from_inside_their_folder(start):
    Path("lines.txt").write_text(LINES)
    workflow = start(".")
    workflow.run()
    assert [path.name for path in Path("results").iterdir()] == ["kitchen"]
    assert not Path("results/kitchen/tables").exists()
    (run,) = pd.read_csv("results/kitchen/runs.csv").to_dict("records")
    assert run["system"] == "auto" and not [column for column in run if "f1" in column]
    parser = vidgram.load("results/kitchen/runs/auto/text/all/seed-1110")
    assert len(parser.parse([["cut", "the", "bread"]])[0].spans) == 2
    assert -np.inf < parser.log_probabilities([["cut", "the", "bread"]])[0] < 0
    assert not workflow.plan("all")


def test_the_recipe_pretrained_keeps_its_encoder_and_trains_again_for_other_weights(start, capsys):
    Path("lines.txt").write_text(LINES)
    encoder = write_text_encoder(Path("../letters").resolve())
    systems = {"pretrained": {"training": {"probe": {"encoder": encoder}}}}
    small = {"compute": {"device": "cpu"}, "threads": 1, "systems": systems}
    workflow = start(".", options=["--recipe", "pretrained"], base=small)
    assert "It downloads the encoder FacebookAI/roberta-base" in capsys.readouterr().out
    workflow.run()
    assert vidgram.load("results/kitchen/runs/pretrained/text/all/seed-1110").encoder
    assert "letters, frozen" in Path("results/kitchen/report.html").read_text(encoding="utf-8")
    assert not workflow.plan("all")
    write_text_encoder(encoder, positions=32)
    assert "train" in workflow.plan("all") and "teach" not in workflow.plan("all")


def test_the_manual_leads_from_chat_files_to_the_table_of_a_childs_words(start, capsys):
    Path("chat").mkdir()
    for day in (0, 1):
        lines = [f"*MOT:\t{text} . \x15{n}000_{n}900\x15" for n, text in enumerate(SENTENCES[day::2], 1)]
        lines += ["*CHI:\t&-uh Mommy cut [/] cut pear . \x1520000_23000\x15", "%act:\tpoints", "*CHI:\tNone !"]
        Path(f"chat/day{day}.cha").write_text("\n".join(["@UTF8", "@Begin", *lines, "@End"]))
    (commands,) = blocks("tables.md", "A child's words", "sh")
    init, _, parse = (line.split()[1:] for line in commands.splitlines())
    start(init[1], options=init[2:], base={"compute": {"device": "cpu"}, "threads": 1}).run()
    trained_on = read_sentences(Path("work/chat/datasets/text/sentences.jsonl"))
    assert sorted(" ".join(sentence.words) for sentence in trained_on) == sorted(SENTENCES)

    capsys.readouterr()
    main(parse[:-2])
    Path(parse[-1]).write_text(capsys.readouterr().out)
    names = {}
    exec(blocks("tables.md", "A child's words", "python")[0], names)
    words = names["words"]
    assert words.word.tolist() == ["Mommy", "cut", "pear", "None"] * 2
    assert (set(words.speaker), set(words.video)) == ({"CHI"}, {"day0", "day1"})
    assert words.start.fillna(-1).tolist() == [20, 21, 22, -1] * 2
    assert words.unknown.tolist() == [True, False, False, True] * 2 and (words.surprisal > 0).all()


def test_the_manuals_encoders_and_features_train_on_a_sheet(start):
    Path("features").mkdir()
    for number, colour in enumerate(["red", "blue"]):
        cues = [(n, n + 1, f"{text}.") for n, text in enumerate(SENTENCES[number::2])]
        film(Path(f"films/-{colour} é.mov"), 10, colour=colour, tracks=[("eng", srt(*cues))])
        np.save(f"features/-{colour} é.npy", np.full((10, 3), float(number)))
    Path("videos.csv").write_text("Video;Notes\r\nfilms\\-red é.mov;\r\nfilms\\-blue é.mov;dark\r\n")
    Path("gold.mrg").write_text("( (S (VP (VB Cut)\n (NP (DT the) (NN bread))) (. .)) )")
    sections = ["Your own encoder", "Your own span encoder"]
    Path("my_encoders.py").write_text("\n".join(blocks("features.md", name, "python")[0] for name in sections))
    (encoders,), (spans,) = (map(yaml.safe_load, blocks("features.md", name, "yaml")) for name in sections)
    (supplied,) = map(yaml.safe_load, blocks("own-videos.md", "Your own features", "yaml"))
    both = {"systems": {"ptc-pcfg": {"encoders": [*encoders, *supplied["corpora"]["videos"]["supplied"]]}}}
    scored = {
        "benchmarks": {"gold": {"label": "Gold", "trees": ".", "normalise": True, "references": "invented"}},
        "experiments": [{"systems": ["ptc-pcfg"], "corpus": "videos", "benchmarks": ["gold"]}],
    }
    start("videos.csv", {"encoders": encoders}, supplied, spans, both, scored).run("results/videos/runs.csv")
    (run,) = pd.read_csv("results/videos/runs.csv").to_dict("records")
    assert run["encoders"] == "video: Mean colour, My features; spans: Edge words"
    matcher = read_record(Path("results/videos/runs/ptc-pcfg/videos/all/seed-1110/run.json"), "run", 1)["matcher"]
    assert matcher["span_encoder"]["kind"] == "my_encoders:EdgeWords" and run["gold:s_f1"] in (0, 100)


def test_the_page_of_a_folder_with_videos_says_what_they_added(start):
    for name, colour in zip("abcdef", ["red", "blue", "yellow"] * 2, strict=True):
        lines = [f"{name}{verb} {colour} onion {name}{how}." for verb in ("cut", "fry", "dry") for how in ("now", "up")]
        film(Path(f"films/{name}.mp4"), 6, colour=colour)
        Path(f"films/{name}.srt").write_text(srt(*((n, n + 1, text) for n, text in enumerate(lines))))
    few = {"training": {"teachers": {"pictures": {"options": {"companions": 3}}}}}
    words = {"training": {"teachers": {"words": {"options": {"companions": 3}}}}}
    changes = {
        "training": {"min_steps": 4, "focus": {"soft": True}},
        "encoders": {"dinov2": {"kind": "toy-colour", "weights": None}},
        "systems": {"auto-pictures": few, "auto-pictures-shuffled": few, "auto-words": words},
    }
    workflow = start("films", changes)
    workflow.run()
    assert (workflow.last_jobs()["teach"], workflow.last_jobs()["train"]) == (4, 4)
    section = re.search('<section id="video".*?</section>', Path("results/films/report.html").read_text(), re.S)[0]
    assert float(re.search(r"are (\S+) times as high", section)[1]) > 1.5
    assert all(text in section for text in ("Shuffled clips", "Text alone", "Nats saved", "Without reference trees"))
    assert "Auto + words" in section

    # With more companions than sentences, every clip is near every other.
    many = {"training": {"teachers": {"pictures": {"options": {"companions": 200}}}}}
    Workflow(Path.cwd(), "vidgram.yaml").run(systems={"auto-pictures": many, "auto-pictures-shuffled": many})
    section = re.search('<section id="video".*?</section>', Path("results/films/report.html").read_text(), re.S)[0]
    assert "The video added nothing" in section and "Nats saved" not in section


def test_a_missing_ffmpeg_is_named_before_any_job(tmp_path, no_ffmpeg):
    output = Workflow(tmp_path).run("all", status=1)
    assert "vidgram install ffmpeg" in output and "Traceback" not in output
    assert not (tmp_path / "work").exists()


def test_jobs_follow_shards_and_not_the_rows_of_a_sheet(start):
    Path("v0.srt").write_text(srt((0, 2, "Wash it.")))
    Path("v0.mp4").touch()
    Path("videos.csv").write_text("video\nv0.mp4\n")
    workflow = start("videos.csv", {"corpora": {"videos": {"shards": 16}}})
    Path("videos.csv").write_text("video\n" + "".join(f"v{n}.mp4\n" for n in range(100_000)))
    plan = workflow.plan()
    assert plan["harvest"] == plan["catalogue_videos"] == plan["extract_features"] == 16
    assert plan.total() < 3 * 16 + 30


def test_training_asks_sbatch_for_one_task_with_one_gpu(start, tmp_path, monkeypatch):
    Path("lines.txt").write_text(LINES)
    workflow = start(".")
    target = "results/kitchen/runs/auto/text/all/seed-1110/grammar.json"
    workflow.run(target, "--until", "teach")
    (mocks := tmp_path / "bin").mkdir()
    for name in ("sbatch", "sacct", "sacctmgr", "scancel", "scontrol", "sinfo", "squeue", "srun", "sshare"):
        (mocks / name).write_text(f'#!/bin/sh\necho "$@" >> "$0.calls"\nexit {int(name == "sbatch")}\n')
        (mocks / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(mocks), prepend=os.pathsep)
    profile = yaml.safe_load((ROOT / "profiles/slurm/config.yaml").read_text())
    del profile["software-deployment-method"], profile["retries"]
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(profile))
    workflow.run(
        target,
        "--config",
        "compute={device: auto}",
        "--profile",
        tmp_path,
        "--slurm-init-seconds-before-status-checks=1",
        status=1,
    )
    (call,) = (line for line in (mocks / "sbatch.calls").read_text().splitlines() if "rule_train" in line)
    flags = call.partition("--wrap")[0]
    assert re.findall(r"--gpus=\S+", flags) == ["--gpus=1"]
    # One task is SLURM's default, and some clusters refuse a task flag beside --gpus.
    assert "--ntasks" not in flags
