"""One optimiser step. On a padded batch it never reads a tensor on the host, so a GPU can replay it as a graph."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

import torch
from torch import Tensor, nn

from vidgram.base.errors import InputError
from vidgram.grammar.family import Batch, Family, evaluating
from vidgram.training.adam import Adam
from vidgram.training.objective import Objective
from vidgram.training.streams import Streams

_TOTALS = "reconstruction", "kl", "matching", "gradient_norm", "words", "sentences", "steps"


class Losses(NamedTuple):
    """The terms of equation 14, and the weighted sum of any other objectives. Each is (batch,)."""

    reconstruction: Tensor
    kl: Tensor
    matching: Tensor
    objectives: Tensor


class Model(nn.Module):
    """A grammar and its objectives. The compound family alone is C-PCFG; with a matcher, MMC-PCFG or PTC-PCFG."""

    def __init__(
        self,
        grammar: Family,
        matcher: Objective | None = None,
        objectives: Sequence[tuple[float, Objective]] = (),
        streams: Streams | None = None,
    ) -> None:
        # A checkpoint stores Adam's moments by position, so the order of these parts is part of its format.
        super().__init__()
        self.grammar, self.matcher = grammar, matcher
        self.objectives = nn.ModuleList(objective for _, objective in objectives)
        self.weights = [weight for weight, _ in objectives]
        self.streams = streams or Streams()

    def every_objective(self) -> list[Objective]:
        """In the order of `Batch.prepared`."""
        return [part for part in (self.matcher, *self.objectives) if isinstance(part, Objective)]

    def forward(self, batch: Batch, products: torch.dtype) -> Losses:
        batch = replace(batch, products=products)
        forest = self.grammar(batch)
        reconstruction, losses = -forest.log_likelihood, []
        names = ["matcher"] * bool(self.matcher) + [f"objective {place}" for place in range(len(self.weights))]
        for name, objective, prepared in zip(names, self.every_objective(), batch.prepared, strict=True):
            with self.streams.of(name):
                losses.append(objective.loss(batch, forest, *prepared))
            if losses[-1].shape != reconstruction.shape:
                raise InputError(f"{type(objective).__name__}.loss must give one number for each sentence.")
        zeros = torch.zeros_like(reconstruction)
        matching = losses.pop(0) if self.matcher else zeros
        others = sum((weight * loss for weight, loss in zip(self.weights, losses, strict=True)), zeros)
        return Losses(reconstruction, forest.penalty, matching, others)

    @torch.no_grad()
    def nats_per_word(self, batch: Batch, products: torch.dtype) -> float:
        """Equation 4's bound, with z at its mean."""
        with evaluating(self.grammar):
            forest = self.grammar(replace(batch, products=products))
        return ((forest.penalty - forest.log_likelihood).sum() / batch.lengths.sum()).item()


class StepSettings(Protocol):
    learning_rate: float
    beta1: float
    beta2: float
    max_gradient_norm: float

    @property
    def matching_weight(self) -> float: ...


class Step:
    """Calling it with a batch updates the model, and adds to `totals`, which `names` names."""

    def __init__(self, model: Model, settings: StepSettings, products: torch.dtype) -> None:
        self.model, self.settings, self.products = model, settings, products
        self.parameters = list(model.parameters())
        self._parts = [own for part in model.children() if (own := list(part.parameters()))]
        device = self.parameters[0].device
        self.optimiser = Adam(self.parameters, settings.learning_rate, (settings.beta1, settings.beta2))
        self.names = (*_TOTALS, "objectives") if model.weights else _TOTALS
        self.totals = torch.zeros(len(self.names), dtype=torch.float64, device=device)

    def __call__(self, batch: Batch) -> None:
        self.optimiser.zero_grad()
        if self.model.matcher and self.settings.matching_weight:
            # Its marginals need torch's chart, and the compiled one beside that would only take time and memory.
            batch = replace(batch, on_host=False)
        losses = self.model(batch, self.products)
        matching = self.settings.matching_weight * losses.matching
        (losses.reconstruction + losses.kl + matching + losses.objectives).mean().backward()
        # Part by part, so that one without gradients does not even change how the grammar's sum is rounded.
        norm = torch.stack([_squared_gradient(part) for part in self._parts]).sum().sqrt()
        self.optimiser.step(divisor=(norm / self.settings.max_gradient_norm).clamp(min=1).float())
        with torch.no_grad():
            self.totals[:5] += torch.stack([*(loss.sum() for loss in losses[:3]), norm, batch.lengths.sum()])
            self.totals[5] += len(batch.lengths)
            self.totals[6] += 1
            self.totals[7:] += losses.objectives.sum()


def _squared_gradient(parameters: Sequence[Tensor]) -> Tensor:
    given = [parameter.grad for parameter in parameters if parameter.grad is not None]
    gradients = [(gradient.coalesce().values() if gradient.is_sparse else gradient).flatten() for gradient in given]
    return torch.stack([gradient @ gradient for gradient in gradients] or [parameters[0].new_zeros(())]).sum()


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
