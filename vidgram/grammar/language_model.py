"""The frozen language model that LC-PCFG's posterior reads."""

from collections.abc import Sequence

import torch
from torch import Tensor

from vidgram.neural.hardware import Hardware


class SentenceEmbedder:
    def __init__(self, weights: str, hardware: Hardware) -> None:
        from transformers import AutoModel, AutoTokenizer

        from vidgram.neural.hub import load_network, load_preprocessor

        # Loading draws random numbers, which would make a seed mean another grammar.
        with torch.random.fork_rng([]):
            model = load_network(weights, AutoModel, "a language model", unused=["pooler"], dtype="auto")
        self.tokenizer = load_preprocessor(weights, AutoTokenizer, "a language model")
        # GPT-like models have no padding token. The mask hides whichever is used.
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        self.tokenizer.padding_side = "right"
        self.model, self.device = model.eval().to(hardware.device, hardware.products), hardware.device
        self.width: int = model.config.hidden_size

    @torch.no_grad()
    def __call__(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        """(sentences, width) float32: the mean of the last layer over each sentence's subwords."""
        texts = [" ".join(words) for words in sentences]
        inputs = self.tokenizer(texts, padding=True, truncation=True, return_tensors="pt").to(self.device)
        mask = inputs["attention_mask"]
        states = self.model(input_ids=inputs["input_ids"], attention_mask=mask).last_hidden_state.float()
        return (states * mask[:, :, None]).sum(1) / mask.sum(1, keepdim=True)
