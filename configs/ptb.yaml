# The Penn Treebank's Wall Street Journal, with the split and scoring of Kim et al. (2019).
#   vidgram run --configfile ptb --config data=FOLDER
# FOLDER/wsj is your own copy of Treebank-3's parsed/mrg/wsj (LDC99T42), or a link to it. See docs/scoring.md.

study: ptb
data: data
seeds: [1110, 1117, 1119]
convention: kim

treebanks:
  ptb:
    label: PTB
    language: en
    trees: [wsj]
    parts:  # Sections 02 to 21, 22, and 23.
      train: ["wsj_0[2-9]??.mrg", "wsj_1???.mrg", "wsj_2[01]??.mrg"]
      dev: ["wsj_22??.mrg"]
      test: ["wsj_23??.mrg"]
    references: the Penn Treebank (Marcus et al. 1993)
    description: the words of sections 02 to 21 of the Wall Street Journal

corpora:
  ptb: {harvest: {max_words: 40}}

# Both baselines are chosen by the likelihood of the development sentences, and never by their trees.
systems:
  c-pcfg:  # The values of Kim et al.'s train.py and preprocess.py. The other sizes and rates are our defaults too.
    training:
      grammar: {vocabulary_size: 10000, initial_weights: xavier}
      batches: by-length
      batch_size: 4
      epochs: 10
      development: {trees: ptb-dev, choose: likelihood}
  simple-pcfg:  # Liu et al. stop after five epochs without a gain. An epoch has about 2,400 steps.
    training:
      epochs: 30
      development: {trees: ptb-dev, every: 2400, patience: 5}

experiments:
  - {corpus: ptb, benchmarks: [ptb-dev, ptb-test], systems: [left, right, c-pcfg, simple-pcfg, auto, pretrained, ceiling]}

tables:
  - name: ptb
    caption: Unsupervised parsing of the Penn Treebank's section 23.
    benchmarks: [ptb-test]
    metrics: [s_f1, c_f1, self_f1]
    rows:
      - {systems: [left, right]}
      - {systems: [c-pcfg, simple-pcfg, auto, pretrained], corpora: [ptb]}
      - {systems: [ceiling]}
    cited:
      - {label: SimplePCFG, source: "Liu et al. (2023), the abstract of arXiv:2310.14997", scores: {ptb-test: {s_f1: 65.1}}}
    notes:
      - C-PCFG trains on sentences of up to 40 words from its first epoch, which Kim et al. (2019) limit to 30.
