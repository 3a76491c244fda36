import pytest

from vidgram.base.errors import InputError
from vidgram.report.rows import write_row
from vidgram.report.settings import TreeFigureSettings
from vidgram.report.trees import describe_panels, draw_trees

REFERENCES = r"""(S (NP a dog) barks)
(S (NP the $\x$ cat) (VP sees (NP a bird)))
(S a b c d e f g h i j)
"""
PREDICTIONS = r"""(X a (X dog barks))
(X (X the (X $\x$ cat)) (X (X sees a) bird))
"""
PANELS = [{"system": "right"}, {"system": "c-pcfg", "corpus": "toy", "scale": 500}]


def settings(**given):
    return TreeFigureSettings(name="trees", benchmark="toy", panels=PANELS, dpi=50, **given)


@pytest.fixture
def draw(tmp_path, drawn):
    def draw(predictions=PREDICTIONS, references=REFERENCES, **given):
        gold, ours, png, pdf = (tmp_path / name for name in ("gold.trees", "ours.trees", "trees.png", "trees.pdf"))
        gold.write_text(references)
        ours.write_text(predictions)
        draw_trees(gold, [(r"$\y$", ours)], settings(**given), "Data: invented.", png, pdf)
        return drawn[-1]

    return draw


def differences(axes):
    return {line.get_gid() for line in axes.lines if line.get_marker() == "X" and line.is_dashed()}


def test_phrases_that_the_reference_lacks_are_marked(draw):
    figure = draw()
    reference, prediction = figure.axes
    assert (differences(reference), differences(prediction)) == (set(), {"(1, 3)", "(3, 5)"})
    texts = [text.get_text() for text in prediction.texts]
    assert texts[:4] == [r"(b) $\y$", "has 2 of the reference's 3 phrases", "the", r"$\x$"]
    footnote = " ".join(figure.texts[-1].get_text().split())
    assert all(fact in footnote for fact in ("Sentence 2 ", "first seed", "Data: invented."))


def test_a_sentence_is_found_as_a_user_types_it(draw):
    assert differences(draw(sentence=" A dog  barks.").axes[1]) == {"(1, 3)"}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"sentence": "a dog bark"}, "toy has no sentence 'a dog bark'. The closest is 'a dog barks'"),
        ({"predictions": "(X a (X dog barks))"}, "not parallel.*tree 2"),
        ({"predictions": "(X a (X cat barks))", "sentence": "a dog barks"}, "not parallel.*tree 1"),
        ({"references": ""}, "holds no sentence"),
    ],
)
def test_trees_that_cannot_be_drawn(draw, tmp_path, given, message):
    with pytest.raises(InputError, match=message):
        draw(**given)
    assert not (tmp_path / "trees.png").exists()


def test_panels_are_named_from_their_rows(tmp_path):
    scores = {"toy": {"c_f1": 1, "s_f1": 2, "convention": "kim", "references": "invented trees"}}
    rows = [tmp_path / "model.csv", tmp_path / "right.csv"]
    write_row(rows[0], PANELS[1] | {"label": "C-PCFG", "data": "synthetic"}, scores)
    write_row(rows[1], PANELS[0], scores)
    titles, note = describe_panels(rows, settings())
    assert titles == ["right", "C-PCFG, toy (500)"]
    assert "synthetic" in note and "invented trees" in note
    with pytest.raises(InputError, match="right needs one run, and has 0"):
        describe_panels(rows[:1], settings())
