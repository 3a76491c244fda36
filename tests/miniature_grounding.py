"""Tiny synthetic stand-ins for CoMMA's benchmarks and for the models that read them, in the real formats."""

import base64
import json
import pickle
import random
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
import transformers
from nltk.tag import PerceptronTagger
from PIL import Image

from tests.miniature import write_zip
from tests.miniature_weights import TINY
from vidgram.example.crowds import boxes_of, generate_crowds, stage_crowd
from vidgram.example.language import WORDS
from vidgram.example.scenes import SIDE, draw

SPLITS = {"train": 120, "val": 4, "test": 6}
NOUNS = {"candidates": 3, "negatives": 2}
"""The captions have few nouns."""
LANGUAGE_MODEL, DETECTOR = "weights/tiny-masked-bert", "weights/tiny-detr"
TAGGER = "weights/averaged_perceptron_tagger_eng.zip"

# The word loss asks which image a word is from, so it learns nothing from a word that fits most of them.
_COLOURS = [shade + colour for shade in ("pale", "deep") for colour in WORDS["colour"].split()]
_SHAPES = WORDS["shape"].split()
_TAGS = dict.fromkeys(_COLOURS, "JJ") | dict.fromkeys([*_SHAPES, "darkness"], "NN")
_TAGS |= {"A": "DT", "a": "DT", "is": "VBZ", "near": "IN", "in": "IN", ".": "."}


def build_interactions(folder, videos=3):
    """Add YouCook2-Interactions to what `miniature.build_sources` wrote, with its videos as `dataset/ID.mp4`."""
    with TemporaryDirectory() as scratch:
        generate_crowds(made := Path(scratch), training=0, validation=videos, scenes=2)
        captions = folder / "benchmarks/youcook2/youcookii_annotations_trainval.json"
        known, new = (json.loads(file.read_text())["database"] for file in (captions, made / "captions.json"))
        captions.write_text(json.dumps({"database": known | new}))
        (folder / "interactions").mkdir()
        segments = set(pickle.loads((made / "segments.pkl").read_bytes()))
        (folder / "interactions/final_dataset_segments.pkl").write_bytes(pickle.dumps(segments, 3))
        shutil.copy(made / "boxes.pkl", folder / "interactions/final_dataset_annotations.pkl")
        shutil.copytree(made / "videos", folder / "dataset", dirs_exist_ok=True)


def build_flickr(folder):
    """Write `flickr30k/` and the weights. A region's features tell its colour and shape, so they can be learnt."""
    root, files, lines = folder / "flickr30k", {}, []
    for name in ("regions", "flickr30k-images"):
        (root / name).mkdir(parents=True)
    rng, numbers, ids = random.Random(0), np.random.default_rng(0), map(str, range(1000, 2000))
    for split, count in SPLITS.items():
        images = [next(ids) for _ in range(count)]
        (root / f"{split}.txt").write_text("".join(f"{image}\n" for image in images))
        for image in images:
            clauses, figures = zip(*stage_crowd(rng), strict=True)
            Image.fromarray(draw(figures)[0]).save(root / f"flickr30k-images/{image}.jpg")
            shapes = [next(word for word in clause.leaves() if word in _SHAPES) for clause in clauses]
            names = list(zip(rng.sample(_COLOURS, len(shapes)), shapes, strict=True))
            boxes = [boxes_of(figure)[0] for figure in figures]
            files[f"Sentences/{image}.txt"] = "".join(_caption(names, rng) for _ in range(5))
            files[f"Annotations/{image}.xml"] = _annotation(image, boxes)
            # Images differ in their number of regions, and the spare ones hold nothing.
            spare = numbers.integers(0, 20, (rng.randint(0, 9), 4)) + np.array([0, 0, 40, 40])
            features = 0.05 * numbers.standard_normal((len(boxes) + len(spare), len(_COLOURS + _SHAPES)))
            features[: len(boxes)] += [np.isin(_COLOURS + _SHAPES, name) for name in names]
            lines.append(tsv_line(image, np.vstack([boxes, spare]), features))
    write_zip(root / "annotations.zip", files)
    (root / "regions/flickr30k.tsv").write_text("".join(lines))
    _write_tagger(folder / TAGGER)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        _write_models(folder)


def tsv_line(image, boxes, features):
    encoded = (base64.b64encode(np.asarray(array, np.float32).tobytes()).decode() for array in (boxes, features))
    return "\t".join([image, str(SIDE), str(SIDE), str(len(boxes)), *encoded]) + "\n"


def _caption(names, rng):
    one, other = (f"{chain + 1}/other {{}} {' '.join(names[chain])}" for chain in rng.sample(range(len(names)), 2))
    place = rng.choice(["", " in [/EN#9/scene darkness]"])
    return f"[/EN#{one.format('A')}] is near [/EN#{other.format('a')}]{place} .\n"


def _annotation(image, boxes):
    corners = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
    things = [f"<name>{n}</name><bndbox>{corners.format(*box + 1)}</bndbox>" for n, box in enumerate(boxes, 1)]
    things.append("<name>9</name><nobndbox>0</nobndbox><scene>1</scene>")
    size = f"<size><width>{SIDE}</width><height>{SIDE}</height><depth>3</depth></size>"
    objects = "".join(f"<object>{thing}</object>" for thing in things)
    return f"<annotation><filename>{image}.jpg</filename>{size}{objects}</annotation>"


def _write_tagger(path):
    tagger = PerceptronTagger(load=False)
    tagger.train([list(_TAGS.items())] * 30, nr_iter=1)
    names = [f"averaged_perceptron_tagger_eng.{part}.json" for part in ("weights", "tagdict", "classes")]
    parts = zip(names, tagger.encode_json_obj(), strict=True)
    write_zip(path, {f"{path.stem}/{name}": json.dumps(part) for name, part in parts})


def _write_models(folder):
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "dark", "##ness"]
    words += [word for word in _TAGS if word not in ("A", "darkness")]
    config = transformers.BertConfig(**TINY | {"hidden_size": 32}, vocab_size=len(words))
    backbone = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8, 8], depths=[1, 1])
    sides = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    detector = transformers.DetrConfig(
        backbone=None,
        use_timm_backbone=False,
        use_pretrained_backbone=False,
        **{f"{side}_{key}": value for side in ("encoder", "decoder") for key, value in sides.items()},
        backbone_config=backbone,
        d_model=16,
        num_queries=12,
        init_std=0.5,
    )
    transformers.BertForMaskedLM(config).save_pretrained(folder / LANGUAGE_MODEL)
    transformers.BertTokenizer(vocab={word: at for at, word in enumerate(words)}).save_pretrained(
        folder / LANGUAGE_MODEL
    )
    transformers.DetrForObjectDetection(detector).save_pretrained(folder / DETECTOR)
    processor = {"image_processor_type": "DetrImageProcessor", "size": {"shortest_edge": 32, "longest_edge": 64}}
    (folder / DETECTOR / "preprocessor_config.json").write_text(json.dumps(processor))
