"""CoMMA's studies: their plans with no data, the synthetic example, and a rehearsal on miniature sources."""

import shutil

import pandas as pd
import pytest

from tests import miniature
from tests.workflow.running import ROOT, Workflow

COMMA = ROOT / "configs/comma.yaml"


def test_all_is_planned_without_data(tmp_path):
    plan = Workflow(tmp_path, COMMA).plan("all")
    assert (plan["train_comma"], plan["score_pointing"], plan["encode_segments"]) == (4, 4, 2)
    assert (plan["train_phrases"], plan["encode_captions"], plan["extract_regions"]) == (13, 1, 1)
    assert (plan["write_grounding_table"], plan["draw_heat_maps"], plan["train"]) == (5, 2, 1)
    assert not {"generate_example", "write_table", "score_run"} & set(plan)


def test_a_table_of_phrases_needs_no_video(tmp_path):
    plan = Workflow(tmp_path, COMMA).plan("table5")
    assert plan["train_phrases"] == 3 and not {"fetch_videos", "fetch_segments", "train_comma"} & set(plan)


@pytest.mark.slow
def test_on_the_example_only_true_narration_teaches_where_to_point(tmp_path):
    Workflow(tmp_path, ROOT / "configs/comma-example.yaml").run("pointing")
    table = pd.read_csv(tmp_path / "results/comma-example/tables/pointing.csv")
    assert table.query("system == 'comma'")["mean"].min() >= 85
    assert table.query("system == 'shuffled' or source == 'baseline'")["mean"].max() < 45


def shrunk(server):
    from tests.miniature_grounding import LANGUAGE_MODEL, NOUNS

    made_up = {"description": "a synthetic miniature"}
    fetch = {"origin": "server", "address": server.videos}
    small = {"size": 32, "sample": 2, "label": "S3D (not pretrained)"}
    grammar = {"nonterminals": 4, "preterminals": 6, "symbol_size": 16, "embedding_size": 8, "hidden_size": 8}
    harvest = miniature.HARVEST | {"unpunctuated": "drop"}
    corpus = made_up | {"harvest": harvest, "punctuator": None, "share": 1, "shards": 1, "fetch": fetch}
    return {
        "threads": 1,
        "compute": {"device": "cpu"},
        "mirror": server.address,
        "sources": miniature.UNCHECKED,
        "download": {"wait": 0},
        "training": {"grammar": grammar},
        "corpora": {"howto100m": corpus},
        "encoders": {"s3d-7x7": small | {"size": 64}, "s3d-4x4": small},
        "grounding": {
            "text_encoders": {"milnce": {"label": "a text tower (not pretrained)"}},
            "model": {"size": 16},
            "training": {"epochs": 1, "warm_up": 1, "batch_size": 64, "group_size": 32},
            "systems": {name: {"held_out": 0.2} for name in ("comma", "supplement", "shallow", "full")},
            "benchmarks": {"interactions": made_up | {"fetch": fetch}},
            "flickr30k": made_up
            | {
                "regions": {"label": "made-up features"},
                "captions": NOUNS | {"weights": LANGUAGE_MODEL, "label": "a tiny BERT (not pretrained)"},
                "model": {"size": 16},
                "training": {"epochs": 1},
            },
        },
    }


@pytest.mark.slow
def test_the_paper_is_rehearsed_from_downloads_to_every_table_and_picture(tmp_path):
    from tests import miniature_grounding as benchmarks
    from tests.miniature_weights import build_weights

    served, data, results = tmp_path / "served", tmp_path / "data", tmp_path / "results/comma"
    miniature.build_sources(served)
    build_weights(served)
    benchmarks.build_interactions(served, videos=4)
    benchmarks.build_flickr(served)
    (served / "dataset/crowd002.mp4").unlink()
    # Folders are placed by the user. Files are downloaded.
    for name in ("flickr30k/regions", "flickr30k/flickr30k-images", benchmarks.LANGUAGE_MODEL, benchmarks.DETECTOR):
        shutil.copytree(served / name, data / name)
    workflow = Workflow(tmp_path, COMMA)
    with miniature.serve(served) as server:
        overlay = shrunk(server)
        workflow.run("all", **overlay)
        assert "Nothing to be done" in workflow.run("all", **overlay)

    tables = {
        name: pd.read_csv(results / f"tables/{name}.csv")
        for name in ("pointing", "retrieval", "table5", "table6", "table7")
    }
    assert [table.system.nunique() for table in tables.values()] == [4, 4, 3, 4, 10]
    assert all("synthetic miniature" in (results / f"tables/{name}.md").read_text() for name in tables)
    assert {"A random point", "The centre", "The lower centre", "CoMMA (published)"} < set(tables["pointing"].label)
    assert "30 boxes; left out 10 whose video is missing" in (results / "tables/pointing.md").read_text()
    assert sorted(path.stem for path in results.glob("figures/*.png")) == ["constituents", "heat"]

    overlay["grounding"]["rollout"] = "scaled"
    assert {"score_pointing", "train_comma"} & set(workflow.plan("all", **overlay)) == {"score_pointing"}
    overlay["grounding"]["flickr30k"]["regions"] = {"label": "DETR", "supplied": None, "detector": benchmarks.DETECTOR}
    run = "grounding/phrases/cross2-0.005/seed-1110"
    workflow.run(f"results/comma/{run}/scores/flickr30k.json", **overlay)
    assert '"region_size": 16' in (results / run / "comma.json").read_text()
