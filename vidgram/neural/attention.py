"""A frozen text encoder from Hugging Face, read for how much each word attends to each other word."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from vidgram.base.errors import InputError
from vidgram.neural.hardware import Hardware
from vidgram.neural.integers import has_integer_products, round_linear_maps

_ROLE = "a probe's encoder"
_WIDEST_WINDOW = 512
_BATCH_TOKENS = 768


class Text(NamedTuple):
    """A sentence as an encoder reads it."""

    characters: str
    ends: Sequence[int]
    """Where each word ends among the characters. Those after the last word, such as a full stop, are of no word."""


class _Window(NamedTuple):
    """One input of the network: a whole sentence, or a stretch of one that is too long."""

    sentence: int
    ids: list[int]
    queries: np.ndarray
    """(words, tokens): it averages the rows of each word's tokens."""
    keys: np.ndarray
    """(words, tokens): it shares out each token's column among the words that the token covers."""


@dataclass(frozen=True)
class TextEncoder:
    """All that an encoder is, as plain data. It holds no code, and needs no download."""

    name: str
    architecture: str
    """The name of its class in transformers."""
    config: dict[str, Any]
    """It has no layers above the last that is read."""
    first_layer: int
    """The lowest layer that is read, counted from 1."""
    tokenizer: str
    """In the JSON of the library `tokenizers`."""
    weights: dict[str, Tensor]
    """In float16."""

    @classmethod
    def from_hub(cls, name: str, layers: tuple[int, int] | None = None, is_pretrained: bool = True) -> Self:
        """The model of this name or folder. Of one with several towers, it is the tower for text.

        Args:
            layers: the first and the last to read. By default they reach from a third to five sixths of its depth.
            is_pretrained: if false, the weights are drawn at random by torch's generator.
        """
        import transformers

        from vidgram.neural.hub import load_fast_tokenizer, load_network, load_preprocessor

        whole = load_preprocessor(name, transformers.AutoConfig, _ROLE)
        config = getattr(whole, "text_config", whole)
        architecture = _architecture(name, config)
        depth = config.num_hidden_layers
        first, last = layers or (round(depth / 3) + 1, round(depth * 5 / 6))
        if last > depth:
            raise InputError(f"{name} has {depth} layers, so its layer {last} cannot be read.")
        config.num_hidden_layers = last
        if getattr(config, "layer_types", None):
            config.layer_types = config.layer_types[:last]
        tokenizer = load_fast_tokenizer(name, _ROLE).to_str()
        if not is_pretrained:
            state = architecture(config).state_dict()
        elif config is whole:
            state = load_network(name, architecture, _ROLE, unused=["pooler"], config=config).state_dict()
        else:
            state = _tower_state(name, load_network(name, transformers.AutoModel, _ROLE, config=whole), architecture)
        weights = {key: _halved(tensor) for key, tensor in state.items()}
        return cls(name, architecture.__name__, config.to_dict(), first, tokenizer, weights)


class AttentionReader:
    """Runs an encoder. On an x86 processor it multiplies in 8-bit integers."""

    def __init__(self, encoder: TextEncoder, hardware: Hardware) -> None:
        self.encoder, self.hardware = encoder, hardware

    def __reduce__(self) -> tuple:
        """Packed integer weights cannot be pickled, so a copy for another process builds its own network."""
        return type(self), (self.encoder, self.hardware)

    @torch.no_grad()
    def __call__(self, texts: Sequence[Text]) -> list[Tensor]:
        """For a text of n words, (n, n, heads) on the CPU: at [i, j], the share of word i's attention that j has.

        Only inputs of one length share a batch, so none is padded.
        """
        by_length = defaultdict(list)
        for number, text in enumerate(texts):
            for window in self._windows(number, text):
                by_length[len(window.ids)].append(window)
        maps: dict[int, Tensor] = {}
        for length, windows in by_length.items():
            size = max(1, _BATCH_TOKENS // length)
            for first in range(0, len(windows), size):
                batch = windows[first : first + size]
                for window, found in zip(batch, self._between_words(batch), strict=True):
                    earlier = maps.get(window.sentence)
                    maps[window.sentence] = found if earlier is None else earlier + found
        return [maps[number] for number in range(len(texts))]

    def _between_words(self, batch: Sequence[_Window]) -> list[Tensor]:
        ids = torch.tensor([window.ids for window in batch], device=self.hardware.device)
        layers = _attention(self._network, ids)
        # (batch, query token, key token, head)
        attention = torch.cat([layer.permute(0, 2, 3, 1) for layer in layers[self.encoder.first_layer - 1 :]], 3)
        lengths = [len(window.queries) for window in batch]
        pooling = np.zeros((2, len(batch), max(lengths), ids.shape[1]), np.float32)
        for row, window in enumerate(batch):
            pooling[:, row, : lengths[row]] = window.queries, window.keys
        queries, keys = torch.from_numpy(pooling).to(ids.device)
        from_words = (queries @ attention.float().flatten(2)).unflatten(2, attention.shape[2:])
        maps = (keys[:, None] @ from_words).cpu()
        return [found[:length, :length] for found, length in zip(maps, lengths, strict=True)]

    def _windows(self, number: int, text: Text) -> list[_Window]:
        """The windows of a long text overlap by half. A token's row comes from that in whose middle it lies."""
        encoding = self._tokenizer.encode(text.characters)
        is_text = np.array([sequence is not None for sequence in encoding.sequence_ids], bool)
        # A mark that closes the text, such as </s>, tells no more than the full stop, and costs a caption 7%.
        count = np.flatnonzero(is_text)[-1] + 1 if is_text.any() else len(is_text)
        is_text, ids = is_text[:count], np.array(encoding.ids[:count])
        starts, ends = np.array(encoding.offsets[:count]).reshape(-1, 2).T
        edges = np.array([0, *text.ends])[:, None]
        covers = ((starts < edges[1:]) & (ends > edges[:-1]) & is_text).astype(np.float32)
        queries = covers / np.maximum(covers.sum(1, keepdims=True), 1)
        keys = covers / np.maximum(covers.sum(0), 1)
        if len(ids) <= self._window:
            return [_Window(number, ids.tolist(), queries, keys)]

        places, room = is_text.cumsum() - 1, self._window - (~is_text).sum()
        last = is_text.sum() - room
        firsts = np.array([*range(0, last, max(1, room // 2)), last])
        nearest = abs(places - (firsts[:, None] + room / 2)).argmin(0)
        windows = []
        for index, first in enumerate(firsts):
            # Each window has the marks that open the text.
            kept = ~is_text | ((first <= places) & (places < first + room))
            windows.append(_Window(number, ids[kept].tolist(), (queries * (nearest == index))[:, kept], keys[:, kept]))
        return windows

    @cached_property
    def _window(self) -> int:
        """The most tokens of one input. RoBERTa keeps two of its positions for itself."""
        positions = getattr(self._network.config, "max_position_embeddings", None)
        return min(positions - 2, _WIDEST_WINDOW) if positions else _WIDEST_WINDOW

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_str(self.encoder.tokenizer)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        # A word such as <s> stays text.
        tokenizer.encode_special_tokens = True
        return tokenizer

    @cached_property
    def _network(self) -> Any:
        from vidgram.neural.hub import rebuild_network

        encoder = self.encoder
        network = rebuild_network(encoder.name, encoder.architecture, _ROLE, encoder.config, encoder.weights)
        _drop_idle_maps(network)
        if not has_integer_products(self.hardware.device):
            return network.to(self.hardware.device, self.hardware.products)
        round_linear_maps(network)
        return network


def _attention(network: Any, ids: Tensor) -> tuple[Tensor, ...]:
    """For each layer, (batch, head, query token, key token)."""
    layers = getattr(network(input_ids=ids, output_attentions=True), "attentions", None)
    if not layers or any(layer.shape[2:] != (ids.shape[1],) * 2 for layer in layers):
        raise InputError(f"A {type(network).__name__} cannot be {_ROLE}: it gives no attention between all its tokens.")
    return layers


class _Zeros(nn.Module):
    """Stands in for a linear map whose result is never needed."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.width, self.weight = linear.out_features, linear.weight.new_empty(0)

    def forward(self, inputs: Tensor) -> Tensor:
        return inputs.new_zeros(*inputs.shape[:-1], self.width)


def _drop_idle_maps(network: nn.Module) -> None:
    """Spare the linear maps that no attention depends on, as most of the last layer's. Their gradients tell which."""
    linear = {part: name for name, part in network.named_modules() if isinstance(part, nn.Linear)}
    if not linear:
        return
    results: list[tuple[nn.Module, Tensor]] = []
    hooks = [part.register_forward_hook(lambda part, _, result: results.append((part, result))) for part in linear]
    with torch.enable_grad():
        network.requires_grad_(True)
        total = torch.stack(_attention(network, torch.arange(3)[None])).sum()
        gradients = torch.autograd.grad(total, [result for _, result in results], allow_unused=True)
    network.requires_grad_(False)
    for hook in hooks:
        hook.remove()
    needed = {part for (part, _), gradient in zip(results, gradients, strict=True) if gradient is not None}
    for part, name in linear.items():
        if part not in needed:
            network.set_submodule(name, _Zeros(part))


def _architecture(name: str, config: Any) -> Any:
    """The class that has the layers of a model of text, without any decoder or head."""
    import transformers

    tables = transformers.MODEL_FOR_TEXT_ENCODING_MAPPING, transformers.MODEL_MAPPING
    # The text towers of models such as X-CLIP are in neither table.
    tower = getattr(transformers, type(config).__name__.replace("Config", "Model"), None)
    found = next((table[type(config)] for table in tables if type(config) in table), tower)
    if getattr(found, "main_input_name", None) != "input_ids" or not hasattr(config, "num_hidden_layers"):
        raise InputError(f"{name} cannot be loaded as {_ROLE}: it is no model of text.")
    return found


def _tower_state(name: str, model: Any, architecture: Any) -> dict[str, Tensor]:
    """The weights of a model's tower for text, under the names that they have in the class `architecture`."""
    if not hasattr(model, "text_model"):
        raise InputError(f"{name} cannot be loaded as {_ROLE}: it has no tower for text alone.")
    # In some versions of transformers, that class only wraps the tower.
    return model.text_model.state_dict(prefix="" if isinstance(model.text_model, architecture) else "text_model.")


def _halved(tensor: Tensor) -> Tensor:
    return tensor.to(torch.float16, copy=True) if tensor.is_floating_point() else tensor.clone()
