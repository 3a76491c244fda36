# The study of languages: one recipe, with the same settings, on four treebanks and on the mirror images of three.
#   snakemake all --cores 8 --configfile configs/languages.yaml --config data=FOLDER
# docs/languages.md says how the treebanks are split, and how to add a language.

study: languages
data: data
seeds: [1110, 1117, 1119]

# Each pattern was checked against the files of its commit. The addresses have the form of GitHub's archives, but are
# unverified, and GitHub does not keep an archive's bytes stable, so there are no checksums. The licences are as their
# authors state them, and unverified too. A size is that of the repacked files; the repository's archive is larger.
# MASC and MCTB are in the registry, since the English study reads them too.
sources:
  gum-trees:
    path: treebanks/gum.tar.gz
    address: https://github.com/amir-zeldes/gum/archive/72ce5ac14978a324c2fd18d49484e65292cbe316.tar.gz
    member: gum-*/const/*.ptb
    size: 1200000
    credit: Zeldes (2017)
    licence: Creative Commons licences by genre, some non-commercial
    note: &unverified The address is unverified.
  icepahc:
    path: treebanks/icepahc.tar.gz
    address: https://github.com/antonkarl/icecorpus/archive/e1a9470bd6ec0491bbe19c37cc9f33a81cd4d3c6.tar.gz
    member: icecorpus-*/finished/*.psd
    size: 6600000
    credit: Wallenberg, Ingason, Sigurðsson and Rögnvaldsson, the Icelandic Parsed Historical Corpus
    licence: CC BY 4.0
    note: *unverified
  keyaki:
    path: treebanks/keyaki.tar.gz
    address: https://github.com/ajb129/KeyakiTreebank/archive/0750f5bb4ed8c87662355d803c84a738d438fd5d.tar.gz
    member: KeyakiTreebank-*/treebank/*.psd  # The folder `closed` has the trees whose text is not open.
    size: 2900000
    credit: Butler et al., the Keyaki Treebank 1.1
    licence: CC BY 4.0 for the trees
    note: *unverified
  starlang-15:
    path: treebanks/starlang-15.tar.gz
    address: https://github.com/olcaytaner/TurkishAnnotatedTreeBank-15/archive/ba3ae1414054e9c62e43b4a3ea99f19e18f6e0f2.tar.gz
    member: &numbered TurkishAnnotatedTreeBank*/[0-9]*.*
    size: 2700000
    credit: &starlang Yıldız et al., Starlang's Turkish Penn treebank
    licence: none stated
    note: *unverified
  starlang-20:
    path: treebanks/starlang-20.tar.gz
    address: https://github.com/olcaytaner/TurkishAnnotatedTreeBank2-20/archive/e4d6d1c792e82d7bfb672b3c78498a26cde2c20a.tar.gz
    member: *numbered
    size: 1200000
    credit: *starlang
    licence: none stated
    note: *unverified

treebanks:
  en:
    label: English
    language: en
    trees: [treebanks/masc.tar.gz, treebanks/mctb.tar.gz]
    words_only: [treebanks/gum.tar.gz]  # A parser made its trees.
    patterns: ["*.mrg", "*.txt", "*.ptb"]
    references: MASC (Ide et al.) and MCTB (Yang et al. 2022)
    description: the words of the treebanks' other sentences, and of GUM (Zeldes 2017) with GENTLE
    mirror_image: true
  is:
    label: Icelandic
    language: is
    trees: [treebanks/icepahc.tar.gz]
    references: IcePaHC (Wallenberg, Ingason, Sigurðsson and Rögnvaldsson)
  ja:
    label: Japanese
    language: ja
    trees: [treebanks/keyaki.tar.gz]
    references: the open part of Keyaki 1.1 (Butler et al.)
    mirror_image: true
  tr:
    label: Turkish
    language: tr
    trees: [treebanks/starlang-15.tar.gz, treebanks/starlang-20.tar.gz]
    patterns: ["*.train", "*.dev", "*.test"]  # Its own split is not used.
    word_layer: turkish
    references: Starlang's Turkish Penn treebank (Yıldız et al.), which does not say how it was made
    mirror_image: true

systems:
  c-pcfg:
    training:  # The table's note repeats these.
      grammar:
        nonterminals: 10
        preterminals: 20
        symbol_size: 64
        latent_size: 16
        embedding_size: 64
        hidden_size: 64
        vocabulary_size: 5000
        initial_weights: xavier
      batches: by-length
      max_words: 20
      learning_rate: 0.002
      min_steps: 1000
  auto-unfitted:  # What the fitted weights of the cues are worth.
    label: Auto, no fitted weights
    training: {recipe: auto, teachers: {panel: {options: {cue_weights: unfitted}}}}

experiments:
  - {corpus: en, benchmarks: [en-test], systems: &all [left, right, c-pcfg, auto, auto-unfitted, pretrained, ceiling]}
  - {corpus: is, benchmarks: [is-test], systems: *all}
  - {corpus: ja, benchmarks: [ja-test], systems: *all}
  - {corpus: tr, benchmarks: [tr-test], systems: *all}
  - {corpus: en-mirrored, benchmarks: [en-mirrored-test], systems: [auto]}
  - {corpus: ja-mirrored, benchmarks: [ja-mirrored-test], systems: [auto]}
  - {corpus: tr-mirrored, benchmarks: [tr-mirrored-test], systems: [auto]}

tables:
  - name: languages
    caption: Four languages, with the same settings for all.
    layout: languages
    metrics: [s_f1]
    rows:
      - {systems: [left, right]}
      - {systems: [c-pcfg, auto, auto-unfitted, pretrained], corpora: [en, is, ja, tr]}
      - {systems: [ceiling]}
    notes:
      - >-
        C-PCFG is smaller than the paper's: 10 nonterminals, 20 preterminals, 5,000 words, symbols, embeddings and an
        LSTM of size 64, and z of size 16. It starts from Xavier weights, and trains at a rate of 0.002 on sentences of
        up to 20 words, for the fewest epochs that give 1,000 steps or more.
  - name: mirror
    caption: The mirror test. The second row is trained and scored with every sentence and tree from right to left.
    layout: languages
    metrics: [s_f1]
    rows: [{systems: [auto]}]
