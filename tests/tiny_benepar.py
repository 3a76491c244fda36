"""Build a tiny Benepar model that has learnt TREES by heart, with no download.

In the environment of envs/benepar.yaml: python tests/tiny_benepar.py FOLDER

It has the layout of benepar_en3 (T5, a SentencePiece vocabulary, a tagger) and none of its skill.
"""

import string
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

TREES = [
    "(TOP (S (NP (DT a) (NN man)) (VP (VBZ cuts) (NP (DT the) (NN bread)))))",
    "(TOP (S (VP (VB put) (NP (DT the) (NN salt)) (PP (IN in) (NP (DT a) (NN bowl))))))",
    "(TOP (S (NP (DT the) (JJ red) (NN ball)) (VP (VBZ rolls) (ADVP (RB away)))))",
]
MOST_STEPS = 300


def save_t5(folder, sentences):
    import sentencepiece
    import transformers

    with (folder / "spiece.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([*sentences, string.ascii_lowercase]),
            model_writer=file,
            vocab_size=64,
            hard_vocab_limit=False,
            pad_id=0,
            eos_id=1,
            unk_id=2,
            bos_id=-1,
            num_threads=1,
            minloglevel=2,
        )
    tokenizer = transformers.T5TokenizerFast(
        str(folder / "spiece.model"), extra_ids=0, model_max_length=512, legacy=True
    )
    tokenizer.save_pretrained(folder)
    config = transformers.T5Config(
        vocab_size=len(tokenizer), d_model=32, d_kv=8, d_ff=64, num_layers=1, num_heads=2, dropout_rate=0.0
    )
    transformers.T5Model(config).save_pretrained(folder)


def new_parser(t5, trees):
    from benepar import decode_chart, nkutil, parse_chart

    sizes = {"d_model": 64, "d_kv": 16, "d_ff": 64, "d_label_hidden": 32, "d_tag_hidden": 32}
    dropouts = {f"{part}_dropout": 0.0 for part in ("morpho_emb", "relu", "residual", "attention")}
    settings = nkutil.HParams(
        use_chars_lstm=False,
        use_pretrained=True,
        pretrained_model=str(t5),
        use_encoder=True,
        encoder_max_len=512,
        num_heads=2,
        num_layers=1,
        predict_tags=True,
        tag_loss_scale=5.0,
        force_root_constituent=True,
        **sizes,
        **dropouts,
    )
    tags = ["UNK", *sorted({tag for tree in trees for _, tag in tree.pos()})]
    labels = decode_chart.ChartDecoder.build_vocab(trees)
    return parse_chart.ChartParser({tag: index for index, tag in enumerate(tags)}, labels, None, settings)


def build(folder):
    import nltk
    import torch

    torch.manual_seed(0)
    trees = [nltk.Tree.fromstring(text) for text in TREES]
    examples = [
        SimpleNamespace(words=tree.leaves(), space_after=[True] * len(tree.leaves()), tree=tree, pos=tree.pos)
        for tree in trees
    ]
    with tempfile.TemporaryDirectory() as t5:
        save_t5(Path(t5), [" ".join(example.words) for example in examples])
        parser = new_parser(t5, trees)

    optimizer = torch.optim.Adam(parser.parameters(), lr=3e-3)
    ((_, batch),) = parser.encode_and_collate_subbatches(examples, subbatch_max_tokens=10_000)
    for step in range(MOST_STEPS):
        optimizer.zero_grad()
        parser.compute_loss(batch).backward()
        optimizer.step()
        if step >= 50 and parser.parse(examples) == trees:
            break
    else:
        sys.exit(f"The tiny parser did not learn its trees in {MOST_STEPS} steps.")

    parser.retokenizer.tokenizer.save_pretrained(folder)
    parser.pretrained_model.config.benepar = parser.config
    parser.pretrained_model.config.save_pretrained(folder)
    torch.save(parser.state_dict(), folder / "benepar_model.bin")


if __name__ == "__main__":
    build(Path(sys.argv[1]))
