"""Random weights in the real file formats, so that the paper's config can be rehearsed offline and quickly."""

import json
import os
import re
import string
import subprocess
import sys
from pathlib import Path

import numpy as np
import tokenizers
import torch
import transformers

from vidgram.video.experts.s3d import S3D

WORDS = ("a", "the", "and", "is", "in", "red", "green", "blue", "square", "circle", "moves", "stop", "here")
TINY = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
VISION = TINY | {"image_size": 32, "patch_size": 16}
S3D_FILE, VECTORS = "weights/s3d_howto100m.pth", "weights/glove.6B.300d.txt"

SPAN_ENCODERS = {
    "milnce": {"weights": S3D_FILE, "dictionary": "weights/s3d_dict.npy"},
    "tinybert": {"weights": "weights/tiny-bert"},
    "clip": {"weights": "weights/tiny-clip"},
}
CORE = {
    "milnce": {"kind": "s3d", "weights": S3D_FILE, "fps": 16, "frames": 16, "sample": 2, "size": 32},
    "s3dg": {"kind": "s3d", "weights": S3D_FILE, "fps": 30, "frames": 45, "sample": 2, "size": 32},
    "i3d": {"kind": "video-logits", "weights": "weights/tiny-timesformer", "fps": 4, "frames": 8},
    "clip": {"kind": "image-pooled", "weights": "weights/tiny-clip"},
    "audio": {"kind": "audio-logits", "weights": "weights/tiny-ast", "fps": 1, "frames": 10},
    "speech": {"kind": "speech", "weights": "weights/tiny-whisper", "vectors": VECTORS, "fps": 1, "frames": 30},
}
VIDEO = {
    "resnext": {"kind": "timm", "weights": "weights/tiny-resnext"},
    "senet": {"kind": "timm", "weights": "weights/tiny-senet"},
    "r2p1d": {
        "kind": "r2plus1d",
        "weights": "weights/r2plus1d_34_clip32_ig65m_from_scratch-449a7af9.pth",
        "fps": 16,
        "frames": 32,
        "sample": 2,
        "size": 16,
    },
    "scene": {"kind": "places365", "weights": "weights/densenet161_places365.pth.tar", "size": 32},
    "ocr": {"kind": "ocr", "vectors": VECTORS, "fps": 0.5},
    "face": {"kind": "face", "weights": "weights/20180402-114759-vggface2.pt"},
}
STAND_INS = {name: {"kind": "image-logits", "weights": "weights/tiny-vit"} for name in VIDEO} | {
    "r2p1d": CORE["i3d"] | {"fps": 16, "frames": 32, "sample": 8},
    "ocr": {"kind": "image-logits", "weights": "weights/tiny-vit", "fps": 0.5, "vectors": None},
}


def build_weights(folder, words=WORDS, video_env=None):
    """Write `folder/weights`, and return entries to lay over the paper's `encoders`, with `folder` as the data.

    `SPAN_ENCODERS` has the same for span encoders. `words` fills MIL-NCE's dictionary and the word vectors.
    Given the folder of an environment made from envs/video.yaml, every expert keeps its own kind and architecture.
    Otherwise those that need it are replaced by kinds of the core environment.
    """
    (weights := Path(folder) / "weights").mkdir(parents=True, exist_ok=True)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        _write_mil_nce(weights, words)
        _write_transformers(weights, words)
    vectors = np.random.default_rng(0).standard_normal((len(words), 300))
    lines = (" ".join([word, *(f"{x:.4f}" for x in vector)]) for word, vector in zip(words, vectors, strict=True))
    (Path(folder) / VECTORS).write_text("\n".join(lines) + "\n")
    if video_env:
        path = {"PYTHONPATH": str(Path(__file__).parents[1])}
        subprocess.run([Path(video_env) / "bin/python", __file__, folder], env=os.environ | path, check=True)
    entries = CORE | (VIDEO if video_env else STAND_INS)
    return {name: entry | {"label": f"{name}: {entry['kind']} (not pretrained)"} for name, entry in entries.items()}


def _enliven(network):
    """With torch's default weights, a deep network gives the same features for all inputs."""
    for name, weight in network.named_parameters():
        if weight.ndim > 3:
            torch.nn.init.kaiming_normal_(weight)
        elif "gating" in name and weight.ndim == 1:
            torch.nn.init.constant_(weight, 2)
    return network


def _write_mil_nce(weights, words):
    network = _enliven(S3D())
    layers = {"word_embd": torch.nn.Embedding(len(words) + 1, 300), "fc1": torch.nn.Linear(300, 32)}
    network.text_module = torch.nn.ModuleDict(layers | {"fc2": torch.nn.Linear(32, 512)})
    torch.save(network.state_dict(), weights / "s3d_howto100m.pth")
    np.save(weights / "s3d_dict.npy", np.array(words))


def _numbered(tokens):
    return {token: number for number, token in enumerate(dict.fromkeys(tokens))}


def write_text_encoder(folder, positions=64):
    """A BERT of three layers that reads letters. Its weights are large enough for its attention to be uneven."""
    letters = string.ascii_lowercase + string.digits
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", *WORDS, *letters, *(f"##{each}" for each in letters)]
    vocabulary = _numbered(tokens)
    sizes = TINY | {"num_hidden_layers": 3, "max_position_embeddings": positions, "vocab_size": len(vocabulary)}
    with torch.random.fork_rng():
        torch.manual_seed(0)
        transformers.BertModel(transformers.BertConfig(**sizes, initializer_range=0.3)).save_pretrained(folder)
    transformers.BertTokenizer(vocab=vocabulary, do_lower_case=True).save_pretrained(folder)
    return str(folder)


def _write_transformers(weights, words):
    def save(name, *parts, images=None):
        for part in parts:
            part.save_pretrained(weights / name)
        if images:
            config = {"image_processor_type": images, "size": 32, "crop_size": 32}
            (weights / name / "preprocessor_config.json").write_text(json.dumps(config))

    letters = string.ascii_lowercase + string.digits
    vocabulary = _numbered([*letters, *(f"{each}</w>" for each in letters), "<|startoftext|>", "<|endoftext|>"])
    size = len(vocabulary)
    text = TINY | {"vocab_size": size, "bos_token_id": size - 2, "eos_token_id": size - 1}
    save(
        "tiny-clip",
        transformers.CLIPModel(transformers.CLIPConfig(text_config=text, vision_config=VISION, projection_dim=16)),
        transformers.CLIPTokenizer(vocab=vocabulary, merges=[]),
        images="CLIPImageProcessor",
    )
    vocabulary = _numbered(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, *letters])
    vocabulary = _numbered([*vocabulary, *(f"##{each}" for each in letters)])
    bert = transformers.BertModel(transformers.BertConfig(**TINY, vocab_size=len(vocabulary)))
    save("tiny-bert", bert, transformers.BertTokenizer(vocab=vocabulary))

    vit = transformers.ViTForImageClassification(transformers.ViTConfig(**VISION, num_labels=10))
    save("tiny-vit", vit, images="CLIPImageProcessor")
    config = transformers.TimesformerConfig(**VISION, num_frames=8, num_labels=400)
    save("tiny-timesformer", transformers.TimesformerForVideoClassification(config), images="VideoMAEImageProcessor")
    config = transformers.ASTConfig(**TINY, frequency_stride=32, time_stride=32, num_labels=527)
    save("tiny-ast", transformers.ASTForAudioClassification(config), transformers.ASTFeatureExtractor())

    vocabulary = _numbered(["<end>", "<start>", *words])
    sides = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    config = transformers.WhisperConfig(
        **{f"{side}_{key}": value for side in ("encoder", "decoder") for key, value in sides.items()},
        **dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id"], 0),
        d_model=16,
        init_std=1.0,
        vocab_size=len(vocabulary),
        decoder_start_token_id=1,
        begin_suppress_tokens=[0, 1],
        max_target_positions=8,
    )
    whisper = transformers.WhisperForConditionalGeneration(config)
    whisper.generation_config.max_length = 8
    by_word = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "<end>"))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=by_word, eos_token="<end>", bos_token="<start>")
    save("tiny-whisper", whisper, tokenizer, transformers.WhisperFeatureExtractor())


def write_video_weights(folder):
    """The files of `VIDEO`. Needs the video environment."""
    import timm
    import torchvision
    from facenet_pytorch import InceptionResnetV1

    from vidgram.video.experts.classifiers import r2plus1d_34

    torch.manual_seed(0)
    files = {name: Path(folder) / entry["weights"] for name, entry in VIDEO.items() if "weights" in entry}
    for name, architecture in (("resnext", "resnext26ts"), ("senet", "legacy_seresnet18")):
        small = {"input_size": (3, 32, 32)}
        model = timm.create_model(architecture, pretrained_cfg_overlay=small)
        timm.models.save_for_hf(model, files[name], safe_serialization=True)
    torch.save(r2plus1d_34(359).state_dict(), files["r2p1d"])
    recogniser = _enliven(InceptionResnetV1(classify=True, num_classes=8631))
    torch.save(recogniser.state_dict(), files["face"])
    # As torch 0.2 wrote it: dots in layers' names, no batch counters, and no zip archive.
    state = {
        "module." + re.sub(r"(denselayer\d+\.(?:norm|conv))", r"\1.", name): weight
        for name, weight in torchvision.models.densenet161(num_classes=365).state_dict().items()
        if "num_batches" not in name
    }
    saved = {"arch": "densenet161", "epoch": 1, "state_dict": state, "best_prec1": 0.0}
    torch.save(saved, files["scene"], _use_new_zipfile_serialization=False)


if __name__ == "__main__":
    write_video_weights(sys.argv[1])
