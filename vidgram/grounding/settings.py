"""What a grounding study trains and scores. Where the supplement and the released code differ, the code is default."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from vidgram.base.settings import Name, Settings
from vidgram.matching.settings import SpanEncoderSettings
from vidgram.sources.settings import FetchSettings
from vidgram.video.settings import EncoderSettings

RETRIEVAL, FLICKR, OBJECTS = "retrieval", "flickr30k", "objects"
"""The benchmarks that a table may name beside those of `benchmarks`."""

Rollout = Literal["unscaled", "scaled"]
Percent = Annotated[float, Field(ge=0, le=100)]
Keys = Annotated[dict[str, Any], Field(default_factory=dict)]
"""Some keys of a group of settings. A system's win over those that the systems share."""


class AttentionSettings(Settings):
    layers: tuple[Literal["cross", "self", "full"], ...] = Field(default=("cross", "self", "cross"), min_length=1)
    """`[cross]` is shallow co-attention. Layers of `full` are the baseline with a sentinel."""
    size: PositiveInt = 512
    """D, the size of the space in which regions meet words."""
    cross_residual: bool = True
    """Each cross-attention after the first adds its input to its output, as in the code. The supplement's do not."""

    @model_validator(mode="after")
    def _is_one_design(self) -> Self:
        if set(self.layers) != {"full"} and (self.layers[0] != "cross" or "full" in self.layers):
            raise ValueError("layers must start with cross and go on with cross or self, or else all be full")
        return self


class ModelSettings(AttentionSettings):
    max_words: PositiveInt = 20
    """W. A longer sentence is cut."""
    tune_text: bool = False
    """Train the hidden layer of MIL-NCE's text tower, as the paper's figure suggests."""
    normalise: bool = False
    """Scale a word's features to length 1, and a clip's regions to that on average. A study's `image-grid` has it."""


class OptimiserSettings(Settings):
    epochs: PositiveInt = 10
    batch_size: int = Field(default=512, ge=2)
    group_size: int = Field(default=64, ge=2)
    """A batch is cut into groups, as it was among 8 GPUs. Negatives come from a sentence's own group."""
    learning_rate: PositiveFloat = 1e-4
    weight_decay: NonNegativeFloat = 0.01
    """AdamW's. With 0 it is Adam."""
    warm_up: NonNegativeInt | Literal["epoch"] = 5000
    """Steps over which the rate rises linearly. The supplement has `epoch`."""
    decay: Literal["cosine", "none"] = "cosine"
    """What the rate does afterwards. The supplement names no decay."""


class TextEncoderSettings(SpanEncoderSettings):
    kind: Literal["mil-nce", "frozen"]


class ClipSystem(Settings):
    label: str
    corpus: Name
    encoder: Name
    """One of the study's encoders that gives a grid."""
    text_encoder: Name
    held_out: float = Field(0.0, ge=0, lt=1)
    """The share of the corpus's videos that is kept from training, for retrieval."""
    shuffled: bool = False
    """A control: give each clip another's narration."""
    model: Keys
    training: Keys


class ClipRun(Settings):
    """All that decides a clip system's training, beside its data and seed. Files are given by their paths."""

    model: ModelSettings = ModelSettings()
    training: OptimiserSettings = OptimiserSettings()
    encoder: EncoderSettings
    text_encoder: TextEncoderSettings
    language: str = "en"
    held_out: float = 0.0
    shuffled: bool = False


class PointingBenchmark(Settings):
    """Boxes around narrated actions, in the format of YouCook2-Interactions."""

    label: str
    description: str
    """What the data is. Every table prints it."""
    segments: str
    boxes: str
    captions: str
    """An annotation file in YouCook2's format."""
    videos: str
    fetch: FetchSettings | None = None
    min_coverage: float = Field(0.9, ge=0, le=1)
    """The share of its videos that must be usable."""
    published: dict[str, Percent] = Field(default_factory=dict)
    """Accuracies by the authors' protocol, by label, to print beside ours."""


class DetectionSettings(Settings):
    """The boxes of the benchmark `objects`."""

    detector: str = "facebook/detr-resnet-50"
    """A Hugging Face detector of DETR's kind, by name or folder."""
    size: PositiveInt | None = None
    """The shorter side of a frame as the detector sees it. By default its own."""
    threshold: float = Field(default=0.8, gt=0, lt=1)
    """The least probability of a box."""
    names: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """For a class of the detector, the words that name it, beside its own label with and without an s."""


class PhraseTraining(OptimiserSettings):
    batch_size: int = Field(default=50, ge=2)
    learning_rate: PositiveFloat = 1e-5
    weight_decay: NonNegativeFloat = 0.0
    warm_up: NonNegativeInt | Literal["epoch"] = 0
    decay: Literal["cosine", "none"] = "none"
    word_weight: NonNegativeFloat = 1.0
    """Of the word loss and of the negative-noun loss."""
    sentence_weight: NonNegativeFloat = 0.005
    """Lambda of the supplement's table 7."""

    @model_validator(mode="after")
    def _has_a_loss(self) -> Self:
        if not (self.word_weight or self.sentence_weight):
            raise ValueError("word_weight and sentence_weight are both 0")
        return self


class PhraseSystem(Settings):
    label: str
    model: Keys
    training: Keys
    published: tuple[Percent, Percent, Percent, Percent] | None = None
    """R@1, R@5, R@10 and pointing accuracy, to print beside ours."""


class RegionSettings(Settings):
    label: str
    supplied: str | None = None
    """A `.tsv` file of bottom-up-attention's kind, or a folder or archive of them."""
    detector: str | None = None
    """In its place: a Hugging Face detector of DETR's kind, by name or folder."""
    images: str = "flickr30k/flickr30k-images"
    """The folder that the detector reads."""
    count: PositiveInt = 30
    """Regions kept of an image."""

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if bool(self.supplied) == bool(self.detector):
            raise ValueError("give either supplied or detector")
        return self


class CaptionSettings(Settings):
    label: str = "BERT"
    weights: str = "google-bert/bert-base-uncased"
    """A Hugging Face masked language model, by name or folder. It reads the captions and proposes negative nouns."""
    tagger: str = "weights/averaged_perceptron_tagger_eng.zip"
    """NLTK's part-of-speech tagger, which finds the nouns and adjectives."""
    candidates: PositiveInt = 30
    """The likeliest nouns in a noun's place."""
    negatives: PositiveInt = 25
    """Those of them that are kept, as least like the true noun."""

    @model_validator(mode="after")
    def _keeps_no_more_than_it_has(self) -> Self:
        if self.negatives > self.candidates:
            raise ValueError("negatives is greater than candidates")
        return self


class FlickrSettings(Settings):
    description: str = "Flickr30k Entities (Plummer et al. 2017)"
    annotations: str = "flickr30k/annotations.zip"
    train: str = "flickr30k/train.txt"
    val: str = "flickr30k/val.txt"
    test: str = "flickr30k/test.txt"
    regions: RegionSettings
    captions: CaptionSettings = CaptionSettings()
    model: Keys
    training: Keys
    systems: dict[Name, PhraseSystem] = Field(default_factory=dict)


class GroundingTable(Settings):
    name: Name
    caption: str = ""
    benchmark: Name
    """One of `benchmarks`, `retrieval`, `objects` or `flickr30k`."""
    systems: tuple[Name, ...] = Field(min_length=1)


class Picture(Settings):
    name: Name
    system: Name
    benchmark: Name | None = None
    """Whose first segments to show. By default the system's held-out videos."""
    sentences: PositiveInt = 4
    grammar: Name | None = None
    """One of the study's C-PCFG systems. It is trained on the same corpus, and each constituent gets a heat map."""


class GroundingSettings(Settings):
    """Mappings define things by name. Only what `tables` and `pictures` show is run."""

    text_encoders: dict[Name, TextEncoderSettings] = Field(default_factory=dict)
    model: Keys
    training: Keys
    systems: dict[Name, ClipSystem] = Field(default_factory=dict)
    benchmarks: dict[Name, PointingBenchmark] = Field(default_factory=dict)
    detection: DetectionSettings = DetectionSettings()
    flickr30k: FlickrSettings | None = None
    rollout: Rollout = "unscaled"
    """For heat maps the code leaves 1 / sqrt(D) out of the cross-attention. `scaled` keeps it, as in training."""
    tables: tuple[GroundingTable, ...] = ()
    pictures: tuple[Picture, ...] = ()
