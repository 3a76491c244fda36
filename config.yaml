# The example: every stage on synthetic data, with no download, in a few minutes on two cores.
# A config that names no `data` is laid over this one. One with its own data starts from the defaults instead.
# docs/configuration.md lists every key and its default.

study: example
data: work/synthetic  # The files named below lie here. The rule generate_example writes this folder.
seeds: [1110, 1117]
threads: 1  # For each heavy job. Two jobs of one thread get more done than one job of two.

example: {videos: 11, transcripts: 16, benchmark_sentences: 150}

compute:
  device: auto  # or cpu, cuda
  precision: auto  # or float32, bfloat16

# Things by name. Only what the lists at the end choose is run.

punctuators:
  shapes:
    transcripts: [transcripts]  # Or `model:`, any Hugging Face token classifier.
    training: {steps: 150}

corpora:
  shapes:
    label: Shapes
    description: synthetic videos of moving shapes, narrated by a known grammar and split by a punctuator trained from scratch
    text: [subtitles]
    punctuator: shapes
    videos: videos
    shards: 2
    training:  # Where the example departs from the paper's settings, which are the defaults.
      epochs: 3
      learning_rate: 0.01
      grammar:
        nonterminals: 20
        preterminals: 40
        symbol_size: 64
        latent_size: 1
        embedding_size: 32
        hidden_size: 32
      matching:
        joint_size: 32
        heads: 2
        feedforward_size: 64

benchmarks:
  descriptions:
    label: Descriptions
    trees: references/descriptions.trees
    references: synthetic, the generating grammar's own trees
  instructions:
    label: Instructions
    trees: references/instructions.trees
    references: synthetic, the generating grammar's own trees

encoders:
  colour: {kind: toy-colour, fps: 4, frames: 2}
  shape: {kind: toy-shape, fps: 4, frames: 2}
  motion: {kind: toy-motion, fps: 4, frames: 2}
  toy-scene: {kind: toy-scene, fps: 4, frames: 2}

span_encoders:
  small-lstm:
    kind: lstm
    label: small LSTM (not pretrained)
    embedding_size: 32
    hidden_size: 32
  small-tower:
    kind: mil-nce
    label: small tower of MIL-NCE's form (not pretrained)
    embedding_size: 32
    hidden_size: 64

systems:  # Every study has c-pcfg, mmc-pcfg, ptc-pcfg and best. It names the video models' encoders.
  mmc-pcfg:
    encoders: [colour, shape, motion]
    span_encoder: small-lstm
  ptc-pcfg:
    encoders: [toy-scene]
    span_encoder: small-tower

# What is run and shown.

experiments:
  - systems: [c-pcfg, mmc-pcfg, ptc-pcfg, left, right, random]
    corpus: shapes
    scales: [1k]
    benchmarks: [descriptions, instructions]
  - systems: [c-pcfg, mmc-pcfg, ptc-pcfg]
    corpus: shapes
    scales: [250]
    seeds: [1110]
    benchmarks: [descriptions, instructions]
  - systems: [auto]  # On so little text, the paper's models learn little more than the baselines know.
    corpus: shapes
    scales: [1k]
    seeds: [1110]
    benchmarks: [descriptions, instructions]

tables:
  - name: table1
    caption: F1 on the synthetic example.
  - name: table2
    caption: Recall by label on the synthetic descriptions.
    benchmarks: [descriptions]
    metrics: [NP, VP, PP, SBAR, ADJP, ADVP, c_f1, s_f1]

figures:
  - {name: figure1, benchmark: descriptions, corpus: shapes}
  - {name: figure2, benchmark: instructions, corpus: shapes}
