import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

from tests.models import MODELS, SMALL, SMALL_MATCHING, WORDS, RandomClips, random_dataset, small_grammar, span_context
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


def prepare(dataset, name, device="cpu", padded=True, **matching):
    model = Model(small_grammar().float())
    if MODELS[name]:
        context = span_context(dataset.words, **matching)
        model.matcher = Matcher(MODELS[name], context, [3])
    clips = [RandomClips(len(dataset), 3)]
    batcher = Batcher(
        dataset, Vocabulary(WORDS), torch.device(device), padded=padded, objectives=model.every_objective(), clips=clips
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
            self.calls.append((operation, tree_map_only(torch.Tensor, lambda tensor: tensor.shape, args)))
        return operation(*args, **kwargs or {})


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("name", MODELS)
def test_a_step_reads_nothing_on_the_host_and_depends_only_on_the_shape(dataset, name, recipe):
    """What a CUDA graph needs, checked without a GPU."""
    model, batcher = prepare(dataset, name, **RECIPES[recipe].values.get("matching", {}))
    step, by_shape = Step(model, SETTINGS, torch.float32), {}
    for indices in np.flatnonzero(dataset.lengths(np.arange(400)) <= 16)[:120].reshape(-1, 4):
        batch = batcher(indices)
        by_shape.setdefault(batch.shape, []).append(batch)
    warm_up, *batches = max(by_shape.values(), key=len)[:3]
    step(warm_up)
    traces = []
    for batch in batches:
        with Trace() as trace:
            step(batch)
        traces.append(trace.calls)

    assert not batches[0].lengths.equal(batches[1].lengths)
    assert traces[0] == traces[1]
    reads = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
    # `index` has the second tag for boolean masks, which equal traces rule out. `lift_fresh` copies from the host.
    suspects = {
        operation for operation, _ in traces[0] if reads & set(operation.tags) or "lift_fresh" in str(operation)
    }
    assert suspects <= {torch.ops.aten.index.Tensor}


def test_padded_batches_have_few_shapes(dataset):
    _, batcher = prepare(dataset, "ptc-pcfg")
    rng = np.random.default_rng(0)
    assert len({batcher(rng.choice(400, 32)).shape for _ in range(200)}) <= 8


@CUDA
@pytest.mark.parametrize("name", MODELS)
def test_graphs_on_cuda_follow_plain_steps_on_the_cpu(dataset, name):
    totals = []
    for device in ("cpu", "cuda"):
        model, batcher = prepare(dataset, name, device, padded=device == "cuda")
        step = Step(model.eval(), SETTINGS, torch.float32)
        take_step = GraphedStep(step) if device == "cuda" else step
        for indices in np.arange(160).reshape(-1, 8):
            take_step(batcher(indices))
        totals.append(step.totals.cpu())
    assert take_step.graphs
    assert_close(*totals, rtol=1e-3, atol=1e-3)


@CUDA
@pytest.mark.parametrize("name", MODELS)
def test_a_step_on_cuda_never_waits_for_the_device(dataset, name):
    model, batcher = prepare(dataset, name, "cuda")
    step, batch = Step(model, SETTINGS, torch.bfloat16), batcher(np.arange(8))
    step(batch)
    torch.cuda.set_sync_debug_mode("error")
    try:
        step(batch)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert step.totals.isfinite().all()
