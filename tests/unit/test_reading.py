"""Configs and `--set` values mean what their writer sees, or are refused."""

import json
from pathlib import Path

import pytest
import yaml

from vidgram.base.errors import InputError
from vidgram.base.settings import Settings
from vidgram.study import reading
from vidgram.study.reading import read_config, read_value

ROOT = Path(__file__).parents[2]


@pytest.fixture
def read(tmp_path):
    def read(text, name="study.yaml"):
        (tmp_path / name).write_text(text)
        return read_config(tmp_path / name)

    return read


@pytest.mark.parametrize(
    "path", [ROOT / "config.yaml", *sorted(ROOT.glob("configs/*.yaml"))], ids=lambda path: path.name
)
def test_the_shipped_configs_read_as_plain_yaml(path):
    assert read_config(path) == yaml.safe_load(path.read_text())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("corpora: {a: 1}\nseeds: [0]\ncorpora: {b: 2}", "'corpora' twice, on line 1 and line 3"),
        ("a:\n  - b: 1\n    c: 2\n    'b': 3", "'b' twice, on line 2 and line 4"),
        ('{"a": 1,\n "a": 1}', "'a' twice, on line 1 and line 2"),
        ("a: &a {x: 1}\nb:\n  <<: *a\n  x: 2\n  x: 3", "'x' twice, on line 4 and line 5"),
        ("a: " + "[" * 100_000, "over 50 levels"),
        ('{"a":' * 5000 + "1" + "}" * 5000, "over 50 levels"),
        ("".join(f"{' ' * depth}a:\n" for depth in range(600)), "over 50 levels"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(99)), "over 50 levels"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)), "aliases that repeat"),
        (
            "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n},' * 9}]}}\n" for n in range(12)),
            "aliases that repeat",
        ),
        ("a: &a [*a]", "within the value that it stands for"),
        ("a: 1\nb: [2\nc: 3", "not YAML: .* on line 2"),
        ("a: !!python/object/apply:os.getcwd []", "not YAML"),
        ("a: " + "9" * 5000, "not YAML"),
        ("- a", "keys and their values"),
        ("false", "keys and their values"),
    ],
    ids=lambda value: value[:24],
)
def test_refusals_name_the_file_and_the_cause(read, text, message):
    with pytest.raises(InputError, match=rf"study\.yaml .*{message}"):
        read(text)


def test_a_long_file_is_refused(read, monkeypatch):
    monkeypatch.setattr(reading, "MAX_CHARACTERS", 100)
    with pytest.raises(InputError, match="over 100 characters"):
        read("# a comment\n" * 10)


def test_a_key_may_override_a_merged_one(read):
    assert read("a: &a {x: 1, y: 2}\nb: {<<: *a, x: 3}")["b"] == {"x": 3, "y": 2}


def test_no_is_norwegian_and_still_turns_a_switch_off(read):
    class Example(Settings):
        language: str
        folder: str
        redraw: bool
        pooled: bool

    example = Example.check(read("language: no\nfolder: 2024-01-05\nredraw: no\npooled: Yes"))
    assert example.model_dump() == {"language": "no", "folder": "2024-01-05", "redraw": False, "pooled": True}
    assert read("corpora: {no: {}}") == {"corpora": {"no": {}}}


def test_json_and_empty_files(read):
    content = {"a": {"b": [1, 2.5, None, True]}, "c": "x\ty"}
    assert read(json.dumps(content, indent="\t"), "study.json") == content
    assert read("# nothing yet\n") == {}


def test_values():
    texts = ["no", "false", "3", "[a, 1]", "{a: null}", ""]
    assert list(map(read_value, texts)) == ["no", False, 3, ["a", 1], {"a": None}, None]
    with pytest.raises(InputError, match="'a' twice"):
        read_value("{a: 1, a: 2}")
