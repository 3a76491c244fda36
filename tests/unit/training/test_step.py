import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

from tests.models import MODELS, SMALL, SMALL_MATCHING, WORDS, RandomClips, random_dataset, span_context
from vidgram.grammar.family import new_grammar
from vidgram.grammar.settings import FAMILIES, GrammarSettings
from vidgram.matching.matcher import Matcher
from vidgram.recipes.settings import RECIPES, TrainingSettings
from vidgram.text.vocabulary import Vocabulary
from vidgram.training.batches import Batcher
from vidgram.training.step import GraphedStep, Model, Step

SETTINGS = TrainingSettings(grammar=SMALL, matching=SMALL_MATCHING)
CUDA = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return random_dataset(tmp_path_factory.mktemp("data") / "dataset", 400, longest=39)


def scores(numbers, length):
    """Those of a vote. They depend on the sentences, and not on their padding."""
    places = np.arange(length + 1, dtype=np.float32)
    return np.cos(numbers.astype(np.float32)[:, None, None] + places[:, None] * places)


def prepare(dataset, name, device="cpu", padded=True, family="compound", **matching):
    torch.manual_seed(0)
    model = Model(new_grammar(len(WORDS), GrammarSettings.check(SMALL.model_dump() | {"family": family})).eval())
    if MODELS[name]:
        context = span_context(dataset.words, **matching)
        model.matcher = Matcher(MODELS[name], context, [3])
    batcher = Batcher(
        dataset,
        Vocabulary(WORDS),
        torch.device(device),
        padded=padded,
        objectives=model.every_objective(),
        clips=[RandomClips(len(dataset), 3)],
        scores=None if family == "compound" else scores,
    )
    return model.to(device), batcher


@pytest.mark.parametrize("limit", [0.1, 1000.0])
def test_a_step_is_clipping_followed_by_adam(dataset, limit):
    model, batcher = prepare(dataset, "c-pcfg", padded=False)
    reference = copy.deepcopy(model.double().eval())
    step = Step(model, SETTINGS.model_copy(update={"max_gradient_norm": limit}), torch.float64)
    adam = torch.optim.Adam(reference.parameters(), 0.001, (0.75, 0.999))
    for first in range(3):
        batch = batcher(np.arange(first, 12, 3))
        step(batch)
        adam.zero_grad()
        sum(reference(replace(batch, on_host=False), torch.float64)).mean().backward()
        torch.nn.utils.clip_grad_norm_(reference.parameters(), limit)
        adam.step()
    assert_close(model.state_dict(), reference.state_dict())


class Trace(TorchDispatchMode):
    """Every operation with its constants, and the shapes of its tensors."""

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        if operation.namespace == "aten":
            self.calls.append((operation, tree_map_only(torch.Tensor, lambda tensor: tensor.shape, (args, kwargs))))
        return operation(*args, **kwargs or {})

    def __getitem__(self, grid):
        """As a stand-in for a Triton kernel, it notes each launch and computes nothing."""
        return lambda *args, **kwargs: self.calls.append(("kernel", (grid, tree_map_only(torch.Tensor, len, args))))

    def launches(self):
        """Views and empty tensors take none. Any other operation counts as one."""
        return sum(call == "kernel" or not (call.is_view or "empty" in str(call)) for call, _ in self.calls)


def traced(step, batch, kernels=None):
    with Trace() as trace, pytest.MonkeyPatch.context() as patch:
        for name in ("join", "share_out") if kernels else ():
            patch.setattr(kernels, name, trace)
        step(batch)
    return trace


@pytest.mark.parametrize("recipe", ["released", "paper"])
@pytest.mark.parametrize("name", MODELS)
def test_a_compound_step_can_be_replayed(dataset, name, recipe):
    assert_replayable(dataset, *prepare(dataset, name, **RECIPES[recipe].values.get("matching", {})))


@pytest.mark.parametrize("family", sorted(FAMILIES.keys() - {"compound"}))
@pytest.mark.parametrize("name", ["c-pcfg", "ptc-pcfg"])
def test_a_factored_step_can_be_replayed(dataset, fused, name, family):
    assert_replayable(dataset, *prepare(dataset, name, family=family), fused)


def test_a_factored_step_without_triton_can_be_replayed(dataset, monkeypatch):
    monkeypatch.setattr("vidgram.grammar.factored_forest.splits_on", lambda device: None)
    assert_replayable(dataset, *prepare(dataset, "c-pcfg", family="factored"))


def assert_replayable(dataset, model, batcher, kernels=None):
    """What a CUDA graph needs: a step reads nothing on the host, and only its shape decides its operations."""
    step, by_shape = Step(model, SETTINGS, torch.float32), {}
    for indices in np.flatnonzero(dataset.lengths(np.arange(400)) <= 16)[:120].reshape(-1, 4):
        batch = batcher(indices)
        by_shape.setdefault(batch.shape, []).append(batch)
    warm_up, *batches = max(by_shape.values(), key=len)[:3]
    traced(step, warm_up, kernels)
    traces = []
    for batch, rate in zip(batches, (0.01, 0.02), strict=True):
        step.optimiser.rate.fill_(rate)
        traces.append(traced(step, batch, kernels).calls)

    assert not batches[0].lengths.equal(batches[1].lengths)
    assert traces[0] == traces[1]
    reads = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
    # `index` has the second tag for boolean masks, which equal traces rule out. `lift_fresh` copies from the host.
    operations = {operation for operation, _ in traces[0]} - {"kernel"}
    suspects = {operation for operation in operations if reads & set(operation.tags) or "lift_fresh" in str(operation)}
    assert suspects <= {torch.ops.aten.index.Tensor}


def test_a_factored_step_on_a_gpus_path_takes_four_launches_a_word(dataset, fused):
    model, batcher = prepare(dataset, "c-pcfg", family="factored")
    step, lengths = Step(model, SETTINGS, torch.float32), dataset.lengths(np.arange(400))
    batches = [batcher(np.flatnonzero(lengths == length)[:4]) for length in (8, 8, 16, 32)]
    _, *counts = (traced(step, batch, fused).launches() for batch in batches)
    constant = counts[0] - 4 * 8
    assert counts == [constant + 4 * length for length in (8, 16, 32)]
    assert constant < 200


def test_padded_batches_have_few_shapes(dataset):
    _, batcher = prepare(dataset, "ptc-pcfg")
    rng = np.random.default_rng(0)
    assert len({batcher(rng.choice(400, 32)).shape for _ in range(200)}) <= 8


@CUDA
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("name", MODELS)
def test_graphs_on_cuda_follow_plain_steps_on_the_cpu(dataset, name, family):
    totals = []
    for device in ("cpu", "cuda"):
        model, batcher = prepare(dataset, name, device, padded=device == "cuda", family=family)
        step = Step(model.eval(), SETTINGS, torch.float32)
        take_step = GraphedStep(step) if device == "cuda" else step
        for taken, indices in enumerate(np.arange(160).reshape(-1, 8)):
            step.optimiser.rate.fill_(0.002 * (1 - taken / 20))
            take_step(batcher(indices))
        totals.append(step.totals.cpu())
    assert take_step.graphs
    assert_close(*totals, rtol=1e-3, atol=1e-3)


@CUDA
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("name", MODELS)
def test_a_step_on_cuda_never_waits_for_the_device(dataset, name, family):
    model, batcher = prepare(dataset, name, "cuda", family=family)
    step, batch = Step(model, SETTINGS, torch.bfloat16), batcher(np.arange(8))
    step(batch)
    torch.cuda.set_sync_debug_mode("error")
    try:
        step(batch)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert step.totals.isfinite().all()
