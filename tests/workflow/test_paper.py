"""The paper's configs: their plans with no data, and a rehearsal on miniature sources in the real formats."""

import json
import os
import random
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from tests import miniature
from tests.workflow.running import ROOT, Workflow, conda_arguments
from tests.workflow.slurm import PROFILE, cluster, needs_cluster
from vidgram.example.language import WORDS, sample_derivation
from vidgram.study.doctor import examine
from vidgram.study.layers import load_study
from vidgram.study.reading import read_config

PAPER = ROOT / "configs/paper.yaml"
FROM_FEATURES = ROOT / "configs/paper-s3d.yaml"
TABLES = ("table1", "table2", "table_cost", "table_didemo", "table_youcook2", "table_msrvtt")


def test_all_is_planned_without_data(tmp_path):
    plan = Workflow(tmp_path, PAPER).plan("all")
    assert plan["train"] == (3 * 5 + 4 + 36) * 5
    assert (plan["write_table"], plan["draw_figure"], plan["draw_trees"], plan["write_comparison"]) == (6, 3, 1, 1)
    assert (plan["fetch_videos"], plan["parse_references"]) == (32, 3)
    assert plan["extract_features_on_cpu"] == 32, "OCR is alone at its frame rate"


def test_the_study_of_the_published_features_touches_no_video(tmp_path):
    plan = Workflow(tmp_path, "paper-s3d").plan("all")
    assert (plan["train"], plan["write_table"], plan["draw_figure"], plan["draw_trees"]) == (2 * 5 * 5, 6, 3, 1)
    assert plan["import_features"] and not {"fetch_videos", "extract_features"} & set(plan)


def test_the_study_of_the_text_needs_no_video_and_no_benepar_unless_asked(tmp_path):
    plan = Workflow(tmp_path, "paper-text").plan("all")
    assert (plan["train"], plan["retrieve"], plan["join_references"], plan["draw_figure"]) == (2 * 5 * 5, 4, 3, 3)
    assert not {"catalogue_videos", "parse_references"} & set(plan)
    plan = Workflow(tmp_path, "paper-text", "paper-text-benepar.yaml").plan("table_first")
    assert (plan["train"], plan["parse_references"], plan["join_references"]) == (5, 3, 0)


def test_a_dry_run_names_what_is_dead_as_the_doctor_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    workflow, findings = Workflow(tmp_path, FROM_FEATURES), examine(load_study({}, [FROM_FEATURES]))
    told = [str(finding) for finding in findings if finding.state == "DEAD" or "raw_caption" in finding.subject]
    assert len(told) == 3 and set(told) <= set(workflow.run("table_small", "--dry-run").splitlines())
    text_only = "results/paper-s3d/runs/c-pcfg/howto100m/29.6k/seed-1110/run.json"
    assert "DEAD" not in workflow.run(text_only, "--dry-run")


def test_a_figure_plans_only_its_own_runs(tmp_path):
    plan = Workflow(tmp_path, PAPER).plan("figure2")
    assert (plan["train"], plan["draw_figure"]) == ((3 * 5 + 2) * 5, 1)
    assert not {"write_table", "encode_phrases", "collect_runs"} & set(plan)


def test_the_english_study_can_be_planned_from_public_sources_alone(tmp_path):
    plan = Workflow(tmp_path, ROOT / "configs/english.yaml", ROOT / "configs/english-benepar.yaml").plan("all")
    assert (plan["retrieve"], plan["parse_references"], plan["copy_references"]) == (6, 3, 0)


def environment(workflow, name, conda, **overlay):
    """The folder of the conda environment that the workflow made from envs/NAME.yaml."""
    listing = workflow.run("all", *conda, "--list-conda-envs", **overlay)
    return workflow.folder / next(line.split()[-1] for line in listing.splitlines() if f"envs/{name}.yaml" in line)


def shrunk(server, encoders):
    from tests.miniature_weights import SPAN_ENCODERS

    paper = read_config(PAPER)
    made_up = {"description": "a synthetic miniature", "captions": {"expected": miniature.CAPTIONS_PER_SPLIT}}
    corpora = {name: made_up | {"training": {"epochs": 1}} for name in paper["benchmarks"]}
    corpora["howto100m"] = {
        "description": "a synthetic miniature, with scales far smaller than their names",
        "harvest": miniature.HARVEST,
        "share": 1,
        "shards": 2,
        "fetch": {"address": server.videos},
        "sizes": {"29.6k": 20, "296k": 40, "592k": 80, "1.2M": 160, "2.4M": 260},
    }
    sizes = {"embedding_size": 8, "hidden_size": 8}
    return {
        "seeds": [1110],
        "threads": 1,
        "compute": {"device": "cpu"},
        "mirror": server.address,
        "sources": miniature.UNCHECKED,
        "download": {"wait": 0},
        "training": {
            "grammar": {"nonterminals": 4, "preterminals": 6, "symbol_size": 16, **sizes},
            "matching": {"joint_size": 16, "heads": 2, "feedforward_size": 16},
        },
        "punctuators": {"fullstop": {"model": "weights/tiny-punctuator"}},
        "corpora": corpora,
        "benchmarks": {
            name: {"captions": made_up["captions"], "references": "model-labelled by a tiny stand-in for Benepar"}
            for name in paper["benchmarks"]
        },
        "encoders": encoders,
        # These two meet MIL-NCE's own video layer, whose size is fixed.
        "systems": {
            name: {"training": {"matching": {"joint_size": 512}}} for name in ("milnce-lstm", "milnce-tinybert")
        },
        "span_encoders": {"lstm": sizes}
        | {name: entry | {"label": f"{name} (not pretrained)"} for name, entry in SPAN_ENCODERS.items()},
        "tree_figures": [paper["tree_figures"][0] | {"sentence": None}],
    }


def save_tiny_punctuator(output):
    """A token classifier without layers, which ends a sentence after each word for a shape."""
    import tokenizers
    import torch
    import transformers

    words = ["[PAD]", "[UNK]", *WORDS["shape"].split()]
    backend = tokenizers.Tokenizer(tokenizers.models.WordLevel({word: at for at, word in enumerate(words)}, "[UNK]"))
    transformers.PreTrainedTokenizerFast(tokenizer_object=backend, pad_token="[PAD]").save_pretrained(output)
    sizes = {"vocab_size": len(words), "hidden_size": 2, "num_hidden_layers": 0, "num_attention_heads": 1}
    model = transformers.BertForTokenClassification(transformers.BertConfig(**sizes, id2label={0: "O", 1: "PERIOD"}))
    model.bert.embeddings.word_embeddings.weight.data = torch.eye(2)[[0, 0] + [1] * (len(words) - 2)]
    model.classifier.weight.data = torch.eye(2)
    model.save_pretrained(output)


@pytest.mark.slow
def test_the_paper_is_rehearsed_from_downloads_to_every_table_and_figure(tmp_path):
    from tests.miniature_weights import build_weights

    served, data, results = tmp_path / "served", tmp_path / "data", tmp_path / "results/paper"
    workflow, conda = Workflow(tmp_path, PAPER), conda_arguments()
    workflow.run("all", *conda, "--conda-create-envs-only")
    miniature.build_sources(served)
    encoders = build_weights(served, video_env=environment(workflow, "video", conda))
    builder = [environment(workflow, "benepar", conda) / "bin/python", ROOT / "tests/tiny_benepar.py"]
    subprocess.run([*builder, tmp_path / "benepar_en3"], check=True, env=os.environ | {"PYTHONPATH": str(ROOT)})
    shutil.make_archive(served / "weights/benepar_en3", "zip", tmp_path, "benepar_en3")
    # Folders stand in for the models of a hub. Files are downloaded.
    for folder in filter(Path.is_dir, (served / "weights").iterdir()):
        shutil.copytree(folder, data / "weights" / folder.name)
    save_tiny_punctuator(data / "weights/tiny-punctuator")

    dead, html, cut = "weights/s3d_howto100m.pth", "weights/s3d_dict.npy", "howto100m/raw_caption.zip"
    with miniature.serve(served, faults={dead: "dead", html: "html", cut: "cut"}) as server:
        overlay = shrunk(server, encoders)
        output = workflow.run(*(f"data/{name}" for name in (dead, html, cut)), *conda, status=1, **overlay)
        assert (data / cut).read_bytes() == (served / cut).read_bytes()
        for name in (dead, html):
            assert not (data / name).exists()
            assert any(f"data/{name}" in line for line in output.splitlines() if line.startswith("error:"))
            shutil.copy(served / name, data / name)
        workflow.run("all", *conda, **overlay)
        assert "Nothing to be done" in workflow.run("all", *conda, **overlay)

    fetched = [json.loads(path.read_text()) for path in tmp_path.glob("work/paper/fetched/howto100m/*.json")]
    assert sum(shard["gone"] for shard in fetched) == 1
    assert not list(data.glob(f"howto100m/videos/{miniature.IN_YOUCOOK2}*"))
    counts = dict(pd.read_csv(results / "corpora/howto100m.csv")[["measure", "value"]].values)
    assert (counts["videos dropped: missing"], counts["videos dropped: excluded"]) == ("1", "1")
    assert len(pd.read_csv(results / "runs.csv")) == 3 * 5 + 4 + 36 + 3
    for name in TABLES:
        assert "synthetic miniature" in (results / f"tables/{name}.md").read_text()
    assert len(pd.read_csv(results / "tables/table2.csv").system.unique()) == 5
    assert sorted(path.stem for path in results.glob("figures/*.png")) == [f"figure{n}" for n in (2, 3, 4, 5)]
    assert "not enough runs" in (results / "comparison/comparison.md").read_text()


def write_made_up_trees(folder):
    rng = random.Random(0)
    trees = (sample_derivation(rng).pformat(margin=10_000) for _ in range(miniature.CAPTIONS_PER_SPLIT))
    folder.mkdir()
    (folder / "made-up.trees").write_text("\n".join(trees))


def shrunk_features(server, data):
    """The reference trees are the synthetic grammar's own, so that no environment is needed."""
    write_made_up_trees(data)
    features = f"{server.address}/howto100m/howto100m_s3d_features.zip"
    full = shrunk(server, {})
    corpus = full["corpora"]["howto100m"] | {"fetch": None, "punctuator": None, "min_coverage": 0.7}
    corpus["harvest"] = miniature.HARVEST | {"unpunctuated": "cues"}
    return {key: full[key] for key in ("seeds", "threads", "compute", "mirror", "download")} | {
        "sources": miniature.UNCHECKED | {"howto100m-s3d": {"address": features, "share": 1}},
        "training": {"grammar": full["training"]["grammar"]},
        "corpora": {"howto100m": corpus},
        "benchmarks": {name: {"trees": "made-up.trees", "references": "synthetic"} for name in full["benchmarks"]},
        "tree_figures": [read_config(FROM_FEATURES)["tree_figures"][0] | {"sentence": None}],
    }


@pytest.mark.slow
def test_the_study_of_the_published_features_is_rehearsed(tmp_path):
    from tests.miniature_weights import build_weights

    served, results = tmp_path / "served", tmp_path / "results/paper-s3d"
    miniature.build_sources(served)
    build_weights(served)
    with miniature.serve(served) as server:
        Workflow(tmp_path, FROM_FEATURES).run("all", **shrunk_features(server, tmp_path / "data"))
    assert len(pd.read_csv(results / "runs.csv")) == 2 * 5 + 3
    assert len(list(results.glob("tables/*.md"))) == 6
    assert sorted(path.stem for path in results.glob("figures/*.png")) == [f"figure{n}" for n in (2, 3, 4, 5)]


def run_on_a_cluster(workflow, conda, overlay):
    """The cluster reaches neither the mirror nor a registry, so the files and environments are fetched before."""
    workflow.run("all", *conda, "--conda-create-envs-only", **overlay)
    workflow.run("all", *conda, "--until", "retrieve", **overlay)
    command, log = workflow.command("all", *conda, *PROFILE, **overlay), workflow.folder / "snakemake.log"
    with (
        cluster() as slurm,
        log.open("w") as output,
        slurm.running(*command, cwd=workflow.folder, stdout=output, stderr=output) as snakemake,
    ):
        assert snakemake.wait(1800) == 0, log.read_text()[-6000:]
        assert sum(job["Comment"].startswith("rule_train_") for job in slurm.jobs()) == 2 * 5


@pytest.mark.slow
@pytest.mark.parametrize("place", ["plain", "conda", pytest.param("slurm", marks=needs_cluster)])
def test_the_study_of_the_text_is_rehearsed_from_a_mirror(tmp_path, place):
    """The package's references fit only the real captions, so the mirror has other trees."""
    served, results = tmp_path / "served", tmp_path / "results/paper-text"
    workflow, conda = Workflow(tmp_path, "paper-text"), [] if place == "plain" else conda_arguments()
    write_made_up_trees(served)
    miniature.write_sentencified(served / "howto100m/sentencified_htm_1200k.json")
    miniature.write_youcook2(served / "benchmarks/youcook2/youcookii_annotations_trainval.json")
    with miniature.serve(served) as server:
        full = shrunk(server, {})
        overlay = {key: full[key] for key in ("seeds", "threads", "compute", "mirror", "download")} | {
            "sources": miniature.UNCHECKED | {"made-up": {"path": "made-up.trees"}},
            "systems": {
                "c-pcfg": {"training": {"grammar": full["training"]["grammar"]}},
                "auto": {"training": {"epochs": 1}},
            },
            "corpora": {"howto100m": {key: full["corpora"]["howto100m"][key] for key in ("harvest", "share", "sizes")}},
            "benchmarks": {name: {"trees": "made-up.trees", "references": "synthetic"} for name in full["benchmarks"]},
        }
        if place == "slurm":
            run_on_a_cluster(workflow, conda, overlay)
        else:
            workflow.run("all", *conda, **overlay)
        assert "Nothing to be done" in workflow.run("all", *conda, **overlay)
    assert len(server.requests) == 3
    assert len(pd.read_csv(results / "runs.csv")) == 2 * 5 + 3
    counts = dict(pd.read_csv(results / "corpora/howto100m.csv")[["measure", "value"]].values)
    assert int(counts["videos dropped: excluded"]) == 1
    tables = [path.read_text() for path in results.glob("tables/*.md")]
    assert len(tables) == 7 and all("Han et al. (2022)" in text and "Published:" in text for text in tables)
    assert sorted(path.stem for path in results.glob("figures/*.png")) == [f"figure{n}" for n in (2, 3, 4)]
