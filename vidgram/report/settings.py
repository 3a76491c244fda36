"""What goes into each table and figure."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, StringConstraints, model_validator

from vidgram.base.settings import Settings
from vidgram.report.metrics import ALL_LABELS, BY_LENGTH, OF_THE_RUN, checked

FileName = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$")]
Dpi = Annotated[int, Field(ge=50, le=1200)]
Metric = Annotated[str, AfterValidator(checked)]
_Percent = Annotated[float, Field(ge=0, le=100)]


class Rows(Settings):
    """A choice of runs, by their names in the config. An empty list admits every name."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    systems: tuple[str, ...] = ()
    """Models and baselines. A baseline named here is chosen whatever the corpora and scales."""
    corpora: tuple[str, ...] = ()
    """Training corpora."""
    scales: tuple[str, ...] = ()
    """Scales of those corpora, such as 29.6k or all."""

    def selects(self, system: str, corpus: str, scale: str) -> bool:
        if not corpus and system in self.systems:
            return True
        choices = (system, self.systems), (corpus, self.corpora), (scale, self.scales)
        return all(not names or name in names for name, names in choices)


class _Output(Settings):
    name: FileName
    """The name of the files, without a suffix."""
    paper: bool | Literal["only"] = False
    """Whether the paper's values stand beside ours. With `only` they stand alone, and no run is needed."""
    paper_corpus: str = "howto100m"
    """The paper's corpus that stands beside runs on a corpus that the paper does not have."""

    def blocks(self) -> tuple[Rows, ...]:
        """The choices of runs, in the order in which they are shown."""
        raise NotImplementedError

    def selects(self, system: str, corpus: str, scale: str) -> bool:
        """Whether this output needs that run. A baseline has the corpus ""."""
        return self.paper != "only" and any(block.selects(system, corpus, scale) for block in self.blocks())


class Cited(Settings):
    """A row of scores that someone else has published."""

    label: str = Field(min_length=1)
    source: str = Field(min_length=1)
    """Where they are printed. It may cite, as a caption does."""
    training_set: str = ""
    scores: dict[str, dict[Metric, _Percent | tuple[_Percent, _Percent]]] = Field(min_length=1)
    """By benchmark and metric: a value, or a mean and its standard deviation."""


class TableSettings(_Output):
    """A table with a row for each system and training set."""

    caption: str = ""
    """The text above the table. Here and in the notes, `[@key]` or `[@one; @other]` cites."""
    benchmarks: tuple[str, ...] = ()
    """The benchmarks, from left to right. Empty for all that the rows were scored on."""
    metrics: tuple[Metric, ...] = Field(("c_f1", "s_f1"), min_length=1)
    """F1, overall or by length, a label's recall or self-F1, for each benchmark; or `hours` or `retrieval`."""
    rows: tuple[Rows, ...] = Field((Rows(),), min_length=1)
    """Blocks of rows, from top to bottom. Within one, rows go by corpus, then scale, then system."""
    layout: Literal["methods", "encoders", "scales", "languages"] = "methods"
    """`encoders` names a row by its video and span encoders. `scales` has a column for each training set.

    `languages` has one row for a system that is trained anew for each benchmark, and another for their mirror images.
    """
    bold_best: bool = False
    """Whether each column's best mean is bold. Published values that stand beside ours do not compete."""
    notes: tuple[str, ...] = ()
    """Sentences of the user's own, which stand first under the table."""
    cited: tuple[Cited, ...] = ()
    """Rows that stand below ours, and are marked as cited."""
    latex: Literal["table", "tabular"] = "table"
    """A float with its caption and notes, or a bare `tabular` for a float of the user's own."""

    @model_validator(mode="after")
    def _fits_its_layout(self) -> Self:
        is_one = self.metrics == ("hours",) or len(self.metrics) == len(self.benchmarks) == 1
        if self.layout == "scales" and (not is_one or self.metrics[0] in (ALL_LABELS, "retrieval", *BY_LENGTH)):
            raise ValueError("the layout `scales` needs metrics: [hours], or one metric and one benchmark")
        if self.layout == "languages" and (self.paper or OF_THE_RUN.keys() & self.metrics):
            raise ValueError("the layout `languages` shows neither hours, retrieval nor the paper's values")
        if self.cited and self.layout in ("scales", "encoders"):
            raise ValueError(f"the layout `{self.layout}` has no place for cited rows")
        return self

    def blocks(self) -> tuple[Rows, ...]:
        return self.rows


class FigureSettings(_Output):
    """A score on one benchmark against the number of training sentences."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    benchmark: str
    """The benchmark that is scored."""
    corpus: str = Field(min_length=1)
    """The corpus whose scales make the curves."""
    systems: tuple[str, ...] = ()
    """The models that get a curve. Empty for all."""
    scales: tuple[str, ...] = ()
    """The scales on the curves. Empty for all."""
    baselines: tuple[str, ...] = ("right", "random")
    """The baselines, and other tools' trees, that get a horizontal line."""
    in_domain: tuple[str, ...] = ()
    """The models that get a horizontal line for their runs on the corpus with the benchmark's name."""
    metric: Literal["s_f1", "c_f1"] = "s_f1"
    """The score on the vertical axis."""
    title: str | None = None
    """The title. By default the benchmark's label."""
    colours: dict[str, str] = Field(default_factory=dict)
    """A Matplotlib colour for each system that should not have its default."""
    dpi: Dpi = 200
    """The resolution of the PNG."""

    def blocks(self) -> tuple[Rows, ...]:
        blocks = [Rows(systems=self.systems, corpora=(self.corpus,), scales=self.scales)]
        if self.in_domain:
            blocks.append(Rows(systems=self.in_domain, corpora=(self.benchmark,)))
        if self.baselines:
            blocks.append(Rows(systems=self.baselines, corpora=("",)))
        return tuple(blocks)


class Entrant(Settings):
    """One system on one training set, with all its seeds."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    system: str
    """A model or a baseline."""
    corpus: str = ""
    """The training corpus. A baseline has none."""
    scale: str = "all"
    """The scale of that corpus."""

    def selects(self, system: str, corpus: str, scale: str) -> bool:
        return (system, corpus) == (self.system, self.corpus) and (not corpus or scale == self.scale)


class DifferenceSettings(Settings):
    """The S-F1 of one system less another's, on each benchmark that both are scored on."""

    of: Entrant
    less: Entrant


class TreeFigureSettings(Settings):
    """The trees of one sentence beside its reference tree."""

    name: FileName
    """The name of the files, without a suffix."""
    benchmark: str
    """The benchmark that holds the sentence."""
    sentence: str | None = None
    """Its words, in any case. By default the first sentence of about ten words."""
    panels: tuple[Entrant, ...] = Field(min_length=1, max_length=25)
    """The trees that follow the reference, lettered from (b)."""
    dpi: Dpi = 200
    """The resolution of the PNG."""
