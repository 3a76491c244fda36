"""Tiny synthetic stand-ins for the paper's data, in the real formats, and a loopback server for them."""

import base64
import hashlib
import io
import json
import math
import os
import pickle
import random
import subprocess
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest import mock
from urllib.parse import unquote

import numpy as np

from vidgram.example.language import sample_derivation
from vidgram.example.scenes import SIDE, draw, stage
from vidgram.sources.registry import load_sources

VIDEOS = ("-shapes0000", *(f"shapes_{number:04}" for number in range(1, 12)))
"""HowTo100M's. As on YouTube, an id has 11 characters and may start with a hyphen."""
UNPUNCTUATED = VIDEOS[1::4]
MISSING = VIDEOS[3]
"""Has subtitles, but neither a file nor features."""
IN_YOUCOOK2 = VIDEOS[4]
SENTENCES_PER_VIDEO = 34
HARVEST = {"max_words_per_second": 100}
"""So many sentences fit into a few seconds only at a pace that the harvest would otherwise refuse."""
CAPTIONS_PER_SPLIT = 40
UNCHECKED = {name: {"sha256": None, "sha1": None, "git_blob": None} for name in load_sources()}
"""The config's `sources`: a miniature does not have the real file's checksum."""

WIDTHS = {"resnext": 1000, "senet": 1000, "i3d": 400, "r2p1d": 359, "s3dg": 512, "scene": 365}
WIDTHS |= {"audio": 128, "ocr": 300, "face": 512, "speech": 300}
_VISUAL = {
    "resnext": "imagenet_25fps_256px_stride1_offset0/resnext101_32x48d-{}-logits.pickle",
    "senet": "imagenet_25fps_256px_stride1_offset0/senet154-{}-logits.pickle",
    "i3d": "i3d_25fps_256px_stride25_offset0_inner_stride1/i3d-{}-logits.pickle",
    "r2p1d": "r2p1d_30fps_256px_stride32_offset0_inner_stride1/r2p1d-ig65m-{}-logits.pickle",
    "s3dg": "s3dg_10fps_256px_stride16_offset0_inner_stride1/s3dg-{}-logits.pickle",
    "scene": "scene_25fps_256px_stride1_offset0/densenet161-{}-logits.pickle",
}
EXPERTS = {
    "DiDeMo": {
        **_VISUAL,
        "audio": "audio_feats/vggish-audio-raw.pickle",
        "ocr": "ocr_feats/ocr-feats.pkl",
        "face": "facefeats_25fps_256px_stride1/face-avg.pickle",
        "speech": "speech_feats/stt_w2v.pickle",
    },
    "YouCook2": {
        **{name: file.replace("stride1_", "stride5_") for name, file in _VISUAL.items() if name != "scene"},
        "audio": "audio/vggish-raw.pickle",
        "ocr": "ocr_feats/ocr-w2v.pkl",
    },
    "MSRVTT": {
        **_VISUAL,
        "audio": "audio_feats/Audio_MSRVTT_new.pickle",
        "ocr": "ocr_feats/ocr-raw.pickle",
        "face": "face_feats/facefeats-avg.pickle",
        "speech": "speech/speech-w2v.pickle",
    },
}
"""Each benchmark's files, after `aggregated_`. Experts that are not visual are NaN for every fourth video."""


def build_sources(folder, seconds=6):
    """Write the paper's data sources at the registry's paths, and videos of `seconds` each as `dataset/ID.mp4`."""
    paths = {name: Path(folder, source.path) for name, source in load_sources().items()}
    _howto100m(paths, Path(folder, "dataset"), seconds)
    write_youcook2(paths["youcook2"])
    for benchmark in EXPERTS:
        _pentathlon(benchmark, *(paths[f"pentathlon-{benchmark.lower()}-{release}"] for release in (1, 2)))


def write_tar(path, files):
    with tarfile.open(_made_room(path), "w:gz", compresslevel=1) as tar:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    return path


def write_zip(path, files):
    with zipfile.ZipFile(_made_room(path), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def _made_room(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write_sentencified(path):
    """As Han et al. (2022) published the subtitles: a sentence a cue, without capitals or marks."""
    videos = {}
    for video in VIDEOS:
        rng, starts = random.Random(video), [6 * cue / SENTENCES_PER_VIDEO for cue in range(SENTENCES_PER_VIDEO)]
        texts = [" ".join(sample_derivation(rng).leaves()) for _ in starts]
        videos[video] = {"text": texts, "start": starts, "end": [*starts[1:], 6]}
    _made_room(path).write_text(json.dumps(videos))


def write_youcook2(path):
    step = {"id": 0, "segment": [0, 2], "sentence": "lift the red ring"}
    subsets = {IN_YOUCOOK2: "validation", "cooking_001": "training"}
    database = {video: {"subset": subset, "annotations": [step]} for video, subset in subsets.items()}
    _made_room(path).write_text(json.dumps({"database": database}))


def _howto100m(paths, videos, seconds):
    subtitles, features = {}, {}
    for number, video in enumerate(VIDEOS):
        rng = random.Random(video)
        trees = [sample_derivation(rng) for _ in range(SENTENCES_PER_VIDEO)]
        mark = "" if video in UNPUNCTUATED else "."
        words = " ".join(" ".join(tree.leaves()) + mark for tree in trees).split()
        firsts = range(0, len(words), 7)
        times = [round(seconds * word / len(words), 2) for word in (*firsts, len(words))]
        texts = [" ".join(words[first : first + 7]) for first in firsts]
        # Some of the real texts are NaN.
        subtitles[video] = {"start": times, "end": [*times[1:], seconds], "text": [*texts, math.nan]}
        if video != MISSING:
            frames = np.concatenate([draw(stage(tree, len(tree.leaves()), rng)) for tree in trees])
            _film(frames, seconds, _made_room(videos / f"{video}.mp4"))
            rows = np.random.default_rng(number).random((seconds, 1024)).astype(np.float16)
            features[f"howto100m_s3d_features/{video}.{'webm' if number % 5 == 2 else 'mp4'}.npy"] = npy(rows)
    write_zip(paths["howto100m-subtitles"], {"raw_caption.json": json.dumps(subtitles)})
    write_zip(paths["howto100m-s3d"], features)


def _film(frames, seconds, path):
    command = f"ffmpeg -v error -y -f rawvideo -pix_fmt rgb24 -s {SIDE}x{SIDE} -r {len(frames)}/{seconds} -i pipe:"
    command += " -pix_fmt yuv420p -vcodec libx264 -preset ultrafast -threads 1"
    subprocess.run([*command.split(), f"file:{path}"], input=frames.tobytes(), check=True)


def _pentathlon(benchmark, first, second):
    rng, numbers = random.Random(benchmark), np.random.default_rng(len(benchmark))
    per_video, ending = {"DiDeMo": (4, ".mov"), "YouCook2": (1, ""), "MSRVTT": (5, "")}[benchmark]
    count = CAPTIONS_PER_SPLIT // per_video
    train, val, test = ([f"{split}{number}" for number in range(count)] for split in ("train", "val", "test"))

    def release(number, lists):
        captions = {
            video + ending: [sample_derivation(rng).leaves() for _ in range(per_video)]
            for videos in lists.values()
            for video in videos
        }
        files = {name: "".join(f"{video}{ending}\n" for video in videos).encode() for name, videos in lists.items()}
        files["raw-captions.pkl"] = pickle.dumps(captions, 3)
        return {f"data/{benchmark}/challenge-release-{number}/{name}": content for name, content in files.items()}

    files = release(1, {"train_list.txt": train[:-2], "val_list.txt": train[-2:], "public_server_val.txt": val})
    for expert, file in EXPERTS[benchmark].items():
        name = f"data/{benchmark}/challenge-release-1/aggregated_{file}"
        rows = {video: numbers.random((8, WIDTHS[expert]), np.float32) for video in train + val}
        means = {video: segments.mean(0, keepdims=True) for video, segments in rows.items()}
        if expert in _VISUAL:
            files[name.format("fixed_seg")] = pickle.dumps(rows, 3)
        else:
            means |= dict.fromkeys((train + val)[::4], math.nan)
        files[name.format("avg")] = pickle.dumps(means, 3)
    write_tar(first, files)
    write_tar(second, release(2, {"public_server_test.txt": test}))


@dataclass
class Server:
    """Paths are relative to the served folder. Every field may be changed while it runs."""

    folder: Path
    faults: dict
    """By path: `dead` (404), `html` (a page with status 200), `busy` (503), `cut` (the next answer stops
    halfway) or `flaky` (every answer does, until little is left)."""
    requests: list
    """The path and Range header of each request so far."""
    login: tuple | None = None
    ranges: bool = True
    address: str = ""

    @property
    def videos(self):
        """The value for `FetchSettings.address`."""
        return self.address + "/dataset/{id}.{ext}"


@contextmanager
def serve(folder, faults=None, login=None):
    """Serve `folder` on a free port of 127.0.0.1. The `address` of the `Server` is a mirror of the registry."""
    server = Server(Path(folder), dict(faults or {}), [], login)
    handler = type("Handler", (_Handler,), {"site": server})
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as listener, mock.patch.dict(os.environ, no_proxy="127.0.0.1"):
        server.address = f"http://127.0.0.1:{listener.server_port}"
        threading.Thread(target=listener.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            listener.shutdown()


class _Handler(BaseHTTPRequestHandler):
    site: Server

    def do_GET(self):
        site, path = self.site, unquote(self.path.lstrip("/"))
        site.requests.append((path, self.headers["Range"]))
        fault, file = site.faults.get(path), site.folder / path
        secret = site.login and "Basic " + base64.b64encode(":".join(site.login).encode()).decode()
        if secret and self.headers["Authorization"] != secret:
            return self.send_error(401)
        if fault == "html":
            return self._answer(200, b"<!DOCTYPE html><title>Moved</title>", {"Content-Type": "text/html"})
        if fault in ("dead", "busy") or ".." in Path(path).parts or not file.is_file():
            return self.send_error(503 if fault == "busy" else 404)

        content, status = file.read_bytes(), 200
        kind = "video/mp4" if file.suffix == ".mp4" else "application/octet-stream"
        headers = {"ETag": f'"{hashlib.sha256(content).hexdigest()}"', "Content-Type": kind}
        if site.ranges and self.headers["Range"] and self.headers["If-Range"] in (None, headers["ETag"]):
            first, _, last = self.headers["Range"].removeprefix("bytes=").partition("-")
            start, stop = int(first), int(last) + 1 if last else len(content)
            if start >= len(content):
                return self._answer(416, b"", {"Content-Range": f"bytes */{len(content)}"})
            headers["Content-Range"] = f"bytes {start}-{stop - 1}/{len(content)}"
            content, status = content[start:stop], 206
        if fault == "cut":
            del site.faults[path]
        self._answer(status, content, headers, cut=fault == "cut" or (fault == "flaky" and len(content) > 100))

    def _answer(self, status, content, headers, cut=False):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if cut else content)

    def log_message(self, *_):
        pass
