"""The spaCy component `vidgram`: `nlp.add_pipe("vidgram")` for English, or with `config={"grammar": FOLDER}`."""

from collections.abc import Iterable, Iterator

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import minibatch

import vidgram


class Constituents:
    """Puts each sentence's phrases into `doc.spans[key]`, parents first, with their induced labels.

    The grammar reads the document's own tokens, less punctuation and blanks. A document without sentence
    boundaries is one sentence.
    """

    def __init__(self, grammar: str, decoder: str | None, key: str) -> None:
        self.parser, self.decoder, self.key = vidgram.load(grammar), decoder, key

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 128) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            sentences = []
            for doc in batch:
                doc.spans[self.key] = []
                for sentence in doc.sents if doc.has_annotation("SENT_START") else [doc]:
                    sentences.append([token for token in sentence if not (token.is_punct or token.is_space)])
            trees = self.parser.parse([[token.text for token in tokens] for tokens in sentences], self.decoder)
            for tokens, tree in zip(sentences, trees, strict=True):
                for start, end, label in tree.spans:
                    first, last = tokens[start], tokens[end - 1]
                    first.doc.spans[self.key].append(Span(first.doc, first.i, last.i + 1, label))
            yield from batch


@Language.factory(
    "vidgram", default_config={"grammar": "en", "decoder": None, "key": "constituents"}, assigns=["doc.spans"]
)
def make_component(nlp: Language, name: str, grammar: str, decoder: str | None, key: str) -> Constituents:
    return Constituents(grammar, decoder, key)
