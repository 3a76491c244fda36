import random

import pytest

from vidgram.base.errors import InputError
from vidgram.harvest.run import harvest
from vidgram.punctuators import choice, learnt
from vidgram.subtitles.report import HarvestReport
from vidgram.subtitles.settings import HarvestSettings
from vidgram.text.selection import Selection
from vidgram.text.sentences import read_sentences

TURKISH = HarvestSettings(language="tr", language_filter=False)


def sentences(rng, count):
    """Synthetic: made-up stems, of which only the last in a sentence has a verb's ending."""

    def word(endings):
        return "".join(rng.choice("bkmst") + rng.choice("aeo") for _ in range(3)) + rng.choice(endings)

    nouns = ([word(["lar", "dan", "ya"]) for _ in range(rng.randint(1, 6))] for _ in range(count))
    return [" ".join([*words, word(["yor", "acak"])]) for words in nouns]


def write_corpus(folder, punctuated):
    rng = random.Random(0)
    folder.mkdir()
    (folder / "marked.txt").write_text(". ".join(sentences(rng, punctuated)) + ".")
    bare = {f"bare{number}": sentences(rng, 20) for number in range(6)}
    for name, said in bare.items():
        (folder / f"{name}.txt").write_text(" ".join(said))
    return bare


def test_another_language_learns_once_and_the_same_for_any_shards(tmp_path, monkeypatch):
    monkeypatch.setattr(choice, "MIN_WORDS", 3000)
    monkeypatch.setattr(learnt, "_MIN_STEPS", 1)
    trainings, train = [], learnt._train
    monkeypatch.setattr(learnt, "_train", lambda passages: trainings.append(1) or train(passages))
    bare = write_corpus(tmp_path / "in", 900)
    whole = harvest([tmp_path / "in"], tmp_path / "one/out.jsonl", TURKISH)
    found = list(read_sentences(tmp_path / "one/out.jsonl"))
    assert {name: [" ".join(s.words) for s in found if s.video == name] for name in bare} == bare
    assert {sentence.language for sentence in found} == {"tr"}
    assert "F1 100.0" in whole.summary()

    outputs = [tmp_path / f"three/{shard}.jsonl" for shard in range(3)]
    shards = [harvest([tmp_path / "in"], out, TURKISH, selection=Selection(at, 3)) for at, out in enumerate(outputs)]
    assert sum(bool(shard.punctuator) for shard in shards) > 1
    assert HarvestReport.merge(shards).punctuator == whole.punctuator
    assert {sentence for output in outputs for sentence in read_sentences(output)} == set(found)
    assert len(trainings) == 2
    one, three = (path.read_bytes() for path in tmp_path.glob("*/.vidgram-punctuators/*/weights.safetensors"))
    assert one == three


def test_too_little_punctuated_text_names_the_ways_out(tmp_path):
    write_corpus(tmp_path / "in", 10)
    with pytest.raises(InputError, match=r"bare0\.txt .*only English.*which has \d\d\. Add.*--punctuator.*cues.*drop"):
        harvest([tmp_path / "in"], tmp_path / "out.jsonl", TURKISH)
    assert [path.name for path in tmp_path.iterdir()] == ["in"]
