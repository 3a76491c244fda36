# A tiny study of synthetic data that has every costly stage of the first release, but for Benepar and Whisper.

study: first
data: data
seeds: [1110]
compute: {device: cpu, precision: float32}
training:
  epochs: 2
  batch_size: 4
  grammar: {nonterminals: 3, preterminals: 4, symbol_size: 8, latent_size: 2, embedding_size: 4, hidden_size: 4}
  matching: {joint_size: 4, heads: 1, feedforward_size: 4}

punctuators:
  own:
    transcripts: [transcripts]
    training: {steps: 150, held_out: 0.25, width: 32, layers: 1, window: 16}

corpora:
  films:
    label: Films
    description: synthetic videos of moving shapes
    text: [subtitles]
    punctuator: own
    videos: videos
    supplied:
      noise: {path: features, seconds_per_row: null, label: random numbers}
    shards: 2
  listed:
    label: Listed
    description: synthetic transcripts in a sheet
    text: [listed/sheet.csv]
    videos: listed/sheet.csv

benchmarks:
  gold: {label: Gold, trees: references/descriptions.trees, references: synthetic}

encoders:
  hue: {kind: toy-colour, fps: 2}
  cells: {kind: toy-grid, fps: 1}

span_encoders:
  bert: {kind: frozen, label: a tiny BERT (not pretrained), weights: weights/tiny-masked-bert}

systems:
  plain: {label: Plain}
  matched: {model: ptc-pcfg, label: Matched, encoders: [hue, noise], span_encoder: bert}
  voted: {label: Voted, decoder: minimum-risk, training: {recipe: best, grammar: {latent_size: 0}}}
  borrowed: {label: Borrowed, grammar_of: plain, decoder: minimum-risk}

experiments:
  - {systems: [plain, matched, voted, borrowed, right], corpus: films, benchmarks: [gold]}
also_harvest: [listed]
tables: [{name: table1, caption: F1 on synthetic trees.}]
figures: []

grounding:
  text_encoders:
    tower: {kind: mil-nce, label: a tiny tower (not pretrained), embedding_size: 4, hidden_size: 4}
  model: {size: 8}
  training: {epochs: 1, batch_size: 8, warm_up: 1}
  systems:
    comma: {label: CoMMA, corpus: films, encoder: cells, text_encoder: tower}
  benchmarks:
    crowds:
      label: Crowds
      description: synthetic scenes
      segments: crowds/segments.pkl
      boxes: crowds/boxes.pkl
      captions: crowds/captions.json
      videos: crowds/videos
  flickr30k:
    description: synthetic pictures
    regions: {label: made-up features, supplied: flickr30k/regions, count: 4}
    captions: {label: a tiny BERT (not pretrained), weights: weights/tiny-masked-bert, candidates: 3, negatives: 2}
    model: {size: 8}
    training: {epochs: 1}
    systems:
      phrases: {label: Phrases}
  tables:
    - {name: pointing, benchmark: crowds, systems: [comma]}
    - {name: phrases, benchmark: flickr30k, systems: [phrases]}
