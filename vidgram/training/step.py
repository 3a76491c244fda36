"""One optimiser step. It never reads a tensor on the host, so a GPU can replay it as a graph."""

from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from vidgram.grammar.compound import CompoundPCFG
from vidgram.grammar.inside import inside
from vidgram.matching.matcher import Matcher
from vidgram.matching.spans import Spans
from vidgram.training.batches import Batch
from vidgram.training.settings import TrainingSettings


class Losses(NamedTuple):
    """The terms of equation 14, each (batch,)."""

    reconstruction: Tensor
    kl: Tensor
    matching: Tensor


class Model(nn.Module):
    """C-PCFG alone; with a matcher, MMC-PCFG or PTC-PCFG."""

    def __init__(self, grammar: CompoundPCFG, matcher: Matcher | None = None) -> None:
        super().__init__()
        self.grammar, self.matcher = grammar, matcher

    def forward(self, batch: Batch, products: torch.dtype) -> Losses:
        """z is a sample in training mode, and the posterior's mean otherwise."""
        posterior = self.grammar.infer(batch.words, batch.lengths, batch.layout, products, batch.embeddings)
        z = posterior.sample() if self.training else posterior.mean
        chart = inside(self.grammar.rules(batch.words, z, products), batch.lengths, batch.layout, batch.focus)
        if self.matcher is None or batch.counted is None:
            return Losses(-chart.log_likelihood, posterior.kl(), torch.zeros_like(chart.log_likelihood))
        spans = Spans(batch.layout, batch.counted, batch.lengths)
        marginals = chart.span_marginals(batch.layout.widest(spans.count))
        with torch.autocast(z.device.type, torch.bfloat16, products == torch.bfloat16, cache_enabled=False):
            matching = self.matcher(
                marginals=marginals[: spans.count],
                prepared=batch.prepared,
                clips=batch.clips,
                spans=spans,
            )
        return Losses(-chart.log_likelihood, posterior.kl(), matching)

    @torch.no_grad()
    def nats_per_word(self, batch: Batch, products: torch.dtype) -> float:
        """Equation 4's bound, with z at its mean and no span favoured."""
        posterior = self.grammar.infer(batch.words, batch.lengths, batch.layout, products, batch.embeddings)
        chart = inside(self.grammar.rules(batch.words, posterior.mean, products), batch.lengths, batch.layout)
        return ((posterior.kl() - chart.log_likelihood).sum() / batch.lengths.sum()).item()


def summarise(totals: dict[str, float], unfocused: float | None = None) -> tuple[dict[str, float], str]:
    """A point of the learning curve, and its line. A focused loss is no likelihood, so `unfocused` gives that."""
    loss = (totals["reconstruction"] + totals["kl"]) / totals["words"]
    point = (
        {"nats_per_word": loss} if unfocused is None else {"nats_per_word": unfocused, "focused_nats_per_word": loss}
    )
    point |= {
        "kl": totals["kl"] / totals["sentences"],
        "matching": totals["matching"] / totals["sentences"],
        "gradient_norm": totals["gradient_norm"] / totals["steps"],
    }
    parts = {"nats_per_word": "{:.3f} nats a word", "kl": "KL {:.2f}", "matching": "matching {:.3f}"}
    return point, ", ".join(text.format(point[name]) for name, text in parts.items() if point[name])


class Step:
    """Calling it with a batch updates the model, and adds to `totals`."""

    TOTALS: ClassVar[tuple[str, ...]] = (
        "reconstruction",
        "kl",
        "matching",
        "gradient_norm",
        "words",
        "sentences",
        "steps",
    )

    def __init__(self, model: Model, settings: TrainingSettings, products: torch.dtype) -> None:
        self.model, self.settings, self.products = model, settings, products
        self.parameters = list(model.parameters())
        device = self.parameters[0].device
        self.optimiser = torch.optim.Adam(
            self.parameters,
            settings.learning_rate,
            (settings.beta1, settings.beta2),
            fused=True,
            capturable=device.type == "cuda",
        )
        self.totals = torch.zeros(len(self.TOTALS), dtype=torch.float64, device=device)

    def __call__(self, batch: Batch) -> None:
        self.optimiser.zero_grad()
        losses = self.model(batch, self.products)
        (losses.reconstruction + losses.kl + self.settings.matching.weight * losses.matching).mean().backward()
        gradients = [parameter.grad.flatten() for parameter in self.parameters if parameter.grad is not None]
        norm = torch.stack([gradient @ gradient for gradient in gradients]).sum().sqrt()
        # Fused Adam divides by this as it reads each gradient, which spares clipping a pass of its own.
        scale = (norm / self.settings.max_gradient_norm).clamp(min=1).float()
        self.optimiser.grad_scale = scale  # type: ignore[attr-defined]
        self.optimiser.step()
        with torch.no_grad():
            self.totals[:5] += torch.stack([*(loss.sum() for loss in losses), norm, batch.lengths.sum()])
            self.totals[5] += len(batch.lengths)
            self.totals[6] += 1


class GraphedStep:
    """Runs the first batch of each shape as usual, captures the second as a CUDA graph, and replays that."""

    def __init__(self, step: Step) -> None:
        self.step = step
        self.stream = torch.cuda.Stream()
        # The graphs may share memory, since all that outlives a step was allocated before any capture.
        self.pool = torch.cuda.graph_pool_handle()
        self.seen: set[tuple] = set()
        self.graphs: dict[tuple, tuple[torch.cuda.CUDAGraph, Batch]] = {}

    def __call__(self, batch: Batch) -> None:
        if batch.shape not in self.seen:
            self.seen.add(batch.shape)
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                self.step(batch)
            torch.cuda.current_stream().wait_stream(self.stream)
            return
        if batch.shape not in self.graphs:
            graph = torch.cuda.CUDAGraph()
            self.step.optimiser.zero_grad()
            with torch.cuda.graph(graph, self.pool, self.stream):
                self.step(batch)
            self.graphs[batch.shape] = graph, batch
        graph, captured = self.graphs[batch.shape]
        for place, tensor in zip(captured.tensors, batch.tensors, strict=True):
            place.copy_(tensor)
        graph.replay()
