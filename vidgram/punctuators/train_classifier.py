"""Training a Hugging Face token classifier on punctuated transcripts, as a config's `punctuators` ask."""

import logging
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tokenizers
import torch
import transformers
from tqdm import trange

from vidgram.base.errors import InputError
from vidgram.base.files import atomic, write_record
from vidgram.neural.hardware import Hardware, choose
from vidgram.punctuators.classifier import Punctuator, encode, load_classifier, special_tokens
from vidgram.punctuators.examples import END, NOTHING, Example, boundary_scores
from vidgram.subtitles.report import HarvestReport
from vidgram.subtitles.settings import HarvestSettings, PunctuatorTraining
from vidgram.subtitles.speech import read_speech
from vidgram.text.boundaries import bare, is_punctuated, marked_ends, sentence_spans
from vidgram.text.selection import stable_hash

log = logging.getLogger(__name__)

SCORES_KIND, SCORES_VERSION = "punctuator-scores", 1
_LABELS = {"id2label": {0: "0", 1: "."}, "label2id": {"0": 0, ".": 1}}
_UNLABELLED = -100


class Transcript(NamedTuple):
    video: str
    words: list[str]
    ends: list[bool]


def train_punctuator(
    paths: Iterable[Path | str],
    output_folder: Path,
    harvest_settings: HarvestSettings,
    training_settings: PunctuatorTraining,
) -> dict[str, Any]:
    """Save a token classifier in `output_folder`, and return the content of the `scores.json` beside it.

    `precision`, `recall` and `f1` are in percent, over the sentence boundaries inside held-out videos.
    """
    settings, output_folder = training_settings, Path(output_folder)
    if output_folder.exists() and (not output_folder.is_dir() or any(output_folder.iterdir())):
        raise InputError(f"{output_folder} already exists. Name a new folder, or remove it.")
    training, held_out = _read([Path(path) for path in paths], harvest_settings, settings)
    hardware = choose()
    torch.manual_seed(settings.seed)
    model, tokenizer = _pretrained(settings) if settings.base_model else _from_scratch(training, settings)
    kind = f"fine-tuned from {settings.base_model}" if settings.base_model else "trained from scratch"
    model.config.punctuator_kind = kind
    tokenizer.model_max_length = settings.window
    _fit(model, tokenizer, training, settings, hardware)
    found = Punctuator(model, tokenizer, HarvestSettings(), hardware).sentence_ends([t.words for t in held_out])
    reference = [Example(t.video, t.words, np.where(t.ends, END, NOTHING)) for t in held_out]
    scores = {
        "kind": kind,
        **boundary_scores(reference, [np.array(ends) for ends in found]),
        "held_out_videos": len(held_out),
        "held_out_words": sum(len(transcript.words) for transcript in held_out),
        "training_videos": len(training),
        "training_words": sum(len(transcript.words) for transcript in training),
        "settings": settings.model_dump(mode="json"),
    }
    log.info("Sentence-boundary F1 %.1f on %d held-out videos", scores["f1"], len(held_out))
    transformers.logging.disable_progress_bar()
    with atomic(output_folder) as folder:
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        write_record(folder / "scores.json", SCORES_KIND, SCORES_VERSION, scores)
    return scores


def _read(
    paths: list[Path], harvest: HarvestSettings, settings: PunctuatorTraining
) -> tuple[list[Transcript], list[Transcript]]:
    """The transcripts to train on and those to hold out."""
    transcripts, words = [], 0
    for speech in read_speech(paths, harvest, HarvestReport()):
        ends = marked_ends(speech.words, harvest.language)
        if not is_punctuated(ends, harvest.words_per_mark):
            continue
        # A run this long is a stretch where the transcriber left the marks out.
        spans = [(first, stop) for first, stop in sentence_spans(ends) if stop - first <= harvest.words_per_mark]
        said = [bare(word, harvest.language) for word in speech.words]
        sentences = [tuple(said[first:stop]) for first, stop in spans]
        if harvest.repeated_sentences == "drop":
            sentences = list(dict.fromkeys(sentences))
        if len(sentences) > 1:
            ends = [at == len(sentence) for sentence in sentences for at in range(1, len(sentence) + 1)]
            transcripts.append(Transcript(speech.video, [word for s in sentences for word in s], ends))
            words += len(ends)
        if words * (1 - settings.held_out) >= settings.words and len(transcripts) > 1:
            break
    if len(transcripts) < 2:
        raise InputError(
            "Training a punctuator takes two or more punctuated transcripts of several sentences, since "
            f"whole videos are held out. There are {len(transcripts)} in {', '.join(map(str, paths))}."
        )
    transcripts.sort(key=lambda transcript: stable_hash(transcript.video, "held out"))
    count = max(1, int(settings.held_out * len(transcripts)))
    return transcripts[count:], transcripts[:count]


def _pretrained(settings: PunctuatorTraining) -> tuple[Any, Any]:
    depth = {"num_hidden_layers": settings.layers} if settings.layers else {}
    model, tokenizer = load_classifier(str(settings.base_model), "a base model", new_head=True, **_LABELS, **depth)
    if settings.window > tokenizer.model_max_length:
        raise InputError(f"{settings.base_model} reads {tokenizer.model_max_length} subwords at most. Lower window.")
    return model, tokenizer


def _from_scratch(training: list[Transcript], settings: PunctuatorTraining) -> tuple[Any, Any]:
    """A word-level ConvBERT. Its convolutions see a word's neighbours from the first step."""
    counts = Counter(word for transcript in training for word in transcript.words)
    words = ["[PAD]", "[UNK]", *(word for word, _ in counts.most_common(settings.vocabulary))]
    backend = tokenizers.Tokenizer(tokenizers.models.WordLevel({w: at for at, w in enumerate(words)}, "[UNK]"))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, pad_token="[PAD]", unk_token="[UNK]")
    shape: dict[str, Any] = {
        "vocab_size": len(words),
        "embedding_size": settings.width,
        "hidden_size": settings.width,
        "intermediate_size": 2 * settings.width,
        "num_hidden_layers": settings.layers or 2,
        "num_attention_heads": 4,
        "max_position_embeddings": settings.window + 2,
        "initializer_range": settings.width**-0.5,
        "hidden_dropout_prob": 0.0,
        "attention_probs_dropout_prob": 0.0,
        "pad_token_id": 0,
        **_LABELS,
    }
    return transformers.ConvBertForTokenClassification(transformers.ConvBertConfig(**shape)), tokenizer


def _labelled_stream(tokenizer: Any, transcripts: list[Transcript]) -> tuple[torch.Tensor, torch.Tensor]:
    """The subwords of all transcripts in a row, and their labels."""
    ids, labels = [], []
    for transcript in transcripts:
        subwords = encode(tokenizer, transcript.words)
        present = subwords.labelled >= 0
        ids.append(subwords.ids)
        labels.append(np.full(len(subwords.ids), _UNLABELLED))
        labels[-1][subwords.labelled[present]] = np.array(transcript.ends)[present]
    return torch.from_numpy(np.concatenate(ids)), torch.from_numpy(np.concatenate(labels))


def _fit(
    model: Any, tokenizer: Any, training: list[Transcript], settings: PunctuatorTraining, hardware: Hardware
) -> None:
    """AdamW on windows cut at random places, with a linear warm-up and decay."""
    ids, labels = _labelled_stream(tokenizer, training)
    before, after = (torch.tensor(part).long().expand(settings.batch_size, -1) for part in special_tokens(tokenizer))
    size = min(len(ids), settings.window - before.shape[1] - after.shape[1])
    model.to(hardware.device).train()
    if settings.base_model:
        # The table holds half the weights of a small encoder, and a short run sees little of it.
        model.get_input_embeddings().requires_grad_(False)
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    rate = settings.learning_rate or (3e-4 if settings.base_model else 3e-3)
    optimizer = torch.optim.AdamW(weights, rate, fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, settings.steps // 10, settings.steps)
    for _ in trange(settings.steps, desc="Punctuator", disable=None):
        places = torch.randint(len(ids) - size + 1, (settings.batch_size, 1)) + torch.arange(size)
        with hardware.autocast():
            logits = model(input_ids=torch.cat([before, ids[places], after], 1).to(hardware.device)).logits
        logits = logits[:, before.shape[1] : before.shape[1] + size].float()
        loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), labels[places].flatten().to(hardware.device))
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        schedule.step()
