# CoMMA on synthetic scenes of four moving shapes, of which one is narrated. It needs no download.
#   snakemake all --configfile configs/comma-example.yaml

study: comma-example
data: work/synthetic/crowds  # The rule generate_crowds writes this folder.
seeds: [1110]
compute: {precision: float32}  # Products this small gain nothing from bfloat16.

corpora:
  crowds:
    label: Crowds
    description: synthetic scenes of four moving shapes, of which one is narrated
    captions: {file: captions.json, format: youcook2, split: train}
    videos: videos
    training:  # Of the grammar that parses the picture's sentences.
      epochs: 2
      grammar: {nonterminals: 8, preterminals: 16, symbol_size: 64, latent_size: 1, embedding_size: 16, hidden_size: 16}

encoders:
  toy-grid: {kind: toy-grid, label: colours in 8 x 8 cells}

grounding:
  text_encoders:
    small-tower: {kind: mil-nce, label: small tower of MIL-NCE's form (not pretrained), embedding_size: 32, hidden_size: 64}
  model: {size: 32}
  training: {epochs: 2, batch_size: 16, learning_rate: 0.003, warm_up: 30}
  rollout: scaled

  systems:
    comma: &comma {label: CoMMA, corpus: crowds, encoder: toy-grid, text_encoder: small-tower}
    shuffled: {<<: *comma, label: CoMMA trained on shuffled narration, shuffled: true}
    shallow: {<<: *comma, label: Shallow co-attention, model: {layers: [cross]}}
    full: {<<: *comma, label: Full attention with a sentinel, model: {layers: [full, full]}}

  benchmarks:
    crowds:
      label: Crowds
      description: synthetic scenes of the same kind, from videos that training never sees
      segments: segments.pkl
      boxes: boxes.pkl
      captions: captions.json
      videos: videos

  tables:
    - {name: pointing, caption: Pointing accuracy on the synthetic example., benchmark: crowds, systems: [comma, shuffled, shallow, full]}

  pictures:
    - {name: heat, system: comma, benchmark: crowds}
    - {name: constituents, system: comma, benchmark: crowds, sentences: 2, grammar: c-pcfg}
