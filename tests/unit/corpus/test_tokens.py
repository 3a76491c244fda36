import json
import re

import pytest

from vidgram.corpus.tokens import tokenize
from vidgram.errors import InputError


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Don't stir,\tplease!", "do n't stir please"),
        ("I'm here", "i 'm here"),
        ("i 'm here", "i 'm here"),
        ("Add 1.5 cups at 350.", "add 1.5 cups at 350"),
        ('a "red-hot" pan (really)', "a red hot pan really"),
        ("cafe\u0301 butter", "caf\u00e9 butter"),
        (" ... \u00a0", ""),
    ],
)
def test_tokens(text, tokens):
    assert tokenize(text) == tokens.split()


@pytest.mark.parametrize(
    ("language", "text", "tokens"),
    [
        ("de", "Gib's dazu, z.B. 1,5 Äpfel!", "gib's dazu z.b. 1,5 äpfel"),
        ("zh", "我们把洋葱切开\uff0c加350克Tofu。", "我们 把 洋葱 切开 加 350 克 tofu"),
    ],
)
def test_other_languages(language, text, tokens):
    assert tokenize(text, language) == tokens.split()


def test_an_unknown_language_is_named():
    with pytest.raises(InputError, match="'qq'"):
        tokenize("a b", "qq")


def test_captions_give_the_words_of_their_reference_trees(shared):
    captions = json.loads((shared / "data/benchmarks/didemo/test_data.json").read_text())
    trees = (shared / "data/references/didemo-test.trees").read_text().splitlines()
    assert [tokenize(caption["description"]) for caption in captions] == [
        re.findall(r"\(XX ([^ ]*?)\)", tree) for tree in trees
    ]
