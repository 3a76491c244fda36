"""What follows the size of the text, and what does not follow the number of threads."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from tests.models import WORDS, random_dataset
from vidgram.base.errors import InputError
from vidgram.neural.workers import side_by_side
from vidgram.recipes.settings import TrainingSettings
from vidgram.teachers.panel import Panel
from vidgram.teachers.teacher import Lesson
from vidgram.text.vocabulary import Vocabulary


def auto(**given):
    return TrainingSettings.check({"recipe": "auto"} | given)


@pytest.fixture
def threads():
    usual = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(usual)


def test_sizes_grow_with_the_text_and_then_stay():
    grown = [auto().for_text_of(size) for size in (10, 100_000, 300_000, 600_000, 2_400_000)]
    assert [one.grammar.preterminals for one in grown] == [128, 128, 192, 256, 256]
    assert [one.focus.fade_to for one in grown] == [1, 0.05, 0.0436, 0.04, 0.04]
    assert grown[-1].focus.taken(2_400_000) == 2_400_000 and not auto().is_limit_reached(2_400_000)
    assert grown[-1].for_text_of(10) == grown[-1]


def test_a_named_value_stays_even_if_it_is_the_recipes():
    grown = auto(grammar={"preterminals": 128}, batch_size=64).for_text_of(600_000)
    assert (grown.grammar.preterminals, grown.batch_size, grown.grammar.nonterminals) == (128, 64, 128)
    assert auto(focus={"sentences": 100_000}).for_text_of(600_000).grammar == auto().grammar


@pytest.mark.parametrize("given", [{}, {"edition": 1}, {"focus": {"prune": 0}}, {"grammar": {"family": "compound"}}])
def test_settings_come_back_from_a_job_and_from_a_record(given):
    assert TrainingSettings(**auto(**given).model_dump()) == auto(**given)
    grown = auto(**given).for_text_of(300_000)
    assert TrainingSettings.recorded(grown.identity()) == grown


@pytest.mark.parametrize("values", [{"epochs": 3}, {"grammar": 3}, {"grammar": {"latent_size": 3}}])
def test_only_some_settings_may_vary(values):
    with pytest.raises(InputError, match="cannot vary"):
        auto(on_much_text=values)


def test_a_value_that_varies_stays_in_its_range():
    with pytest.raises(InputError, match="fade_to"):
        auto(on_much_text={"focus": {"fade_to": 2}})


def test_results_come_in_order_and_a_fault_reaches_the_caller(threads):
    threads(3)
    cpu = torch.device("cpu")
    found = side_by_side(lambda item: (item, torch.get_num_threads()), range(20), cpu)
    assert list(found) == [(item, 1) for item in range(20)]
    with pytest.raises(ZeroDivisionError):
        list(side_by_side(lambda item: 1 / item, range(-3, 20), cpu))
    assert torch.get_num_threads() == 3


@pytest.mark.usefixtures("hasty_classes")
def test_the_panel_says_the_same_on_any_number_of_threads(tmp_path, threads):
    dataset, found = random_dataset(tmp_path / "data", 20), []
    lesson = Lesson(dataset=dataset, size=20, numbers=np.arange(20), vocabulary=Vocabulary(WORDS))
    for count in (1, 3):
        threads(count)
        found.append(np.concatenate([tables.ravel() for _, tables in Panel(3).marginals(replace(lesson))]))
    assert np.array_equal(*found) and found[0].any()


@pytest.mark.usefixtures("hasty_classes")
def test_a_stopped_panels_grammar_of_other_sizes_is_trained_again(tmp_path):
    dataset = random_dataset(tmp_path / "data", 20)
    lesson = Lesson(dataset=dataset, size=20, numbers=np.arange(20), vocabulary=Vocabulary(WORDS), scratch=tmp_path)
    save_file({"emission.weight": torch.zeros(3, 3)}, tmp_path / "panel-1.safetensors")
    assert sum(len(numbers) for numbers, _ in Panel(1).marginals(lesson)) == 20
    assert len(load_file(tmp_path / "panel-1.safetensors")["emission.weight"]) == len(WORDS)


@pytest.mark.parametrize("given", [{}, {"recipe": "paper"}, {"recipe": "auto", "grammar": {"family": "compound"}}])
def test_the_second_edition_changes_no_run_that_has_none(given):
    assert TrainingSettings.check(given | {"edition": 2}).identity() == TrainingSettings.check(given).identity()


def test_a_small_rate_is_not_rounded_to_nothing():
    settings = auto(learning_rate=4e-5, on_much_text={"learning_rate": 2e-5})
    assert [settings.for_text_of(size).learning_rate for size in (100_000, 600_000)] == [4e-5, 2e-5]
