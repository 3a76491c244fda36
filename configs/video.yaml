# What video teaches, beside its controls: in a synthetic world, on real clips, and for CoMMA. See docs/video.md.
#   snakemake --cores 2 --use-conda --configfile configs/video.yaml --config data=FOLDER -- all
# The settings were fixed on development trees and videos, with other seeds.

study: video
data: data
seeds: [1110, 1117, 1119]
training: {edition: 1}  # The results in docs/video.md are of this edition of the recipes.

example: {world: ambiguous, videos: 11, transcripts: 16, benchmark_sentences: 150}

corpora:
  shapes:
    label: Shapes
    description: synthetic videos of moving shapes, narrated in a language that only they make unambiguous
    text: ["synthetic:subtitles"]
    videos: "synthetic:videos"
    training:
      epochs: 5
      learning_rate: 0.005
      batches: by-length
      grammar: {nonterminals: 16, preterminals: 32, symbol_size: 8, latent_size: 16, embedding_size: 32, hidden_size: 32}
      matching:
        weight: 100
        spans: all
        margin: 0.6
        mixture_weights: span
        joint_size: 64
        layers: 1
        heads: 2
        feedforward_size: 64
        dropout: 0
  clips:
    label: Clips
    description: 1,000 clips from MSR-VTT's test set, with all their captions
    captions: {file: clips/videodatainfo.json, format: msrvtt}
    videos: clips/videos

benchmarks:
  descriptions: {label: Descriptions, trees: "synthetic:references/descriptions.trees", references: &known "synthetic, the generating grammar's own trees"}
  instructions: {label: Instructions, trees: "synthetic:references/instructions.trees", references: *known}
  didemo:
    label: DiDeMo
    trees: vidgram:didemo-test
    captions: {file: benchmarks/didemo/test_data.json, format: didemo, expected: 4021}
    references: &substitute model-labelled by a BERT span parser that stands in for Benepar
  youcook2:
    label: YouCook2
    trees: vidgram:youcook2-val
    captions: {file: benchmarks/youcook2/youcookii_annotations_trainval.json, format: youcook2, split: val, expected: 3492}
    references: *substitute

encoders:
  colour: {kind: toy-colour, fps: 4, frames: 2}
  shape: {kind: toy-shape, fps: 4, frames: 2}
  motion: {kind: toy-motion, fps: 4, frames: 2}
  toy-scene: {kind: toy-scene, fps: 4, frames: 2}
  dinov2: {kind: image-pooled, label: DINOv2-small on two frames, weights: facebook/dinov2-small, rows_per_video: 2}
  resnet-grid:
    kind: image-grid
    label: ResNet-50's 7 x 7 regions of one frame (in place of S3D)
    weights: microsoft/resnet-50
    rows_per_video: 2

span_encoders:
  small-lstm: {kind: lstm, label: small LSTM (not pretrained), embedding_size: 32, hidden_size: 32}
  small-tower: {kind: mil-nce, label: small tower of MIL-NCE's form (not pretrained), embedding_size: 32, hidden_size: 64}

systems:
  # The known world.
  mmc-pcfg: &mmc {model: mmc-pcfg, encoders: [colour, shape, motion], span_encoder: small-lstm}
  ptc-pcfg: &ptc {model: ptc-pcfg, encoders: [toy-scene], span_encoder: small-tower}
  mmc-pcfg-shuffled: {<<: *mmc, label: "MMC-PCFG, clips shuffled", training: {shuffled_videos: true}}
  ptc-pcfg-shuffled: {<<: *ptc, label: "PTC-PCFG, clips shuffled", training: {shuffled_videos: true}}

  # Companions as the only teacher.
  pictures:
    label: Pictures alone
    encoders: [dinov2]
    training: &alone
      recipe: auto
      epochs: 2
      grammar: {nonterminals: 16, preterminals: 48}
      focus: {soft: true, strength: 1.5}
      teachers: {panel: &silent {weight: 0}, pictures: {}}
  pictures-shuffled: {label: "Pictures alone, clips shuffled", encoders: [dinov2], training: {<<: *alone, shuffled_videos: true}}
  words: {label: Words alone, training: {<<: *alone, teachers: {panel: *silent, words: {}}}}
  pictures-5:
    label: Pictures alone, 5 captions a clip
    encoders: [dinov2]
    training: &five {<<: *alone, teachers: {panel: *silent, pictures: {options: {per_clip: 5}}}}
  pictures-5-shuffled: {label: "Pictures alone, 5 captions a clip, shuffled", encoders: [dinov2], training: {<<: *five, shuffled_videos: true}}
  pictures-1:
    label: Pictures alone, 1 caption a clip
    encoders: [dinov2]
    training: &one {<<: *alone, teachers: {panel: *silent, pictures: {options: {per_clip: 1}}}}
  pictures-1-shuffled: {label: "Pictures alone, 1 caption a clip, shuffled", encoders: [dinov2], training: {<<: *one, shuffled_videos: true}}

  # Companions beside the panel of the recipe auto.
  auto-words: {label: Auto + words, training: {recipe: auto, teachers: {words: &many {options: {companions: 200}}}}}
  auto-pictures: {label: Auto + pictures, encoders: [dinov2], training: &looking {recipe: auto, teachers: {pictures: *many}}}
  auto-pictures-shuffled: {label: "Auto + pictures, clips shuffled", encoders: [dinov2], training: {<<: *looking, shuffled_videos: true}}
  auto-words-pictures: {label: Auto + words + pictures, encoders: [dinov2], training: {recipe: auto, teachers: {words: *many, pictures: *many}}}

experiments:
  - systems: &world [c-pcfg, mmc-pcfg, mmc-pcfg-shuffled, ptc-pcfg, ptc-pcfg-shuffled, left, right]
    corpus: shapes
    scales: [1k]
    benchmarks: &synthetic [descriptions, instructions]
  - systems: &companions
      [pictures, pictures-shuffled, words, pictures-5, pictures-5-shuffled, pictures-1, pictures-1-shuffled,
       auto, auto-words, auto-pictures, auto-pictures-shuffled, auto-words-pictures, right]
    corpus: clips
    seeds: [1110, 1117, 1119, 1120, 1121]
    benchmarks: &real [didemo, youcook2]  # The clips are MSR-VTT's test set, so that is no benchmark here.

tables:
  - {name: world, caption: The paper's models where only the video tells the brackets., metrics: [s_f1], benchmarks: *synthetic, rows: [{systems: *world}]}
  - {name: companions, caption: Sentences of other clips as a teacher., metrics: [s_f1], benchmarks: *real, rows: [{systems: *companions}]}

differences:
  - {of: {system: mmc-pcfg, corpus: shapes, scale: 1k}, less: {system: mmc-pcfg-shuffled, corpus: shapes, scale: 1k}}
  - {of: {system: ptc-pcfg, corpus: shapes, scale: 1k}, less: {system: ptc-pcfg-shuffled, corpus: shapes, scale: 1k}}
  - {of: &pictures {system: pictures, corpus: clips}, less: {system: pictures-shuffled, corpus: clips}}
  - {of: {system: pictures-5, corpus: clips}, less: {system: pictures-5-shuffled, corpus: clips}}
  - {of: {system: pictures-1, corpus: clips}, less: {system: pictures-1-shuffled, corpus: clips}}
  - {of: *pictures, less: {system: words, corpus: clips}}
  - {of: &with-pictures {system: auto-pictures, corpus: clips}, less: &text {system: auto, corpus: clips}}
  - {of: *with-pictures, less: {system: auto-pictures-shuffled, corpus: clips}}
  - {of: &with-words {system: auto-words, corpus: clips}, less: *text}
  - {of: *with-pictures, less: *with-words}
  - {of: {system: auto-words-pictures, corpus: clips}, less: *with-words}

grounding:
  text_encoders:
    minilm: {kind: frozen, label: all-MiniLM-L6-v2 (in place of MIL-NCE's tower), weights: sentence-transformers/all-MiniLM-L6-v2}
  model: {size: 32}
  training: {epochs: 1, batch_size: 8, learning_rate: 0.003, weight_decay: 0.3, warm_up: 50}
  rollout: scaled
  detection:
    size: 336
    names:
      person: [man, men, woman, women, people, guy, guys, girl, girls, boy, boys, lady, ladies, kid, kids, child, children, baby]
      airplane: [plane]
      car: [vehicle]
      cell phone: [phone]
      couch: [sofa]
      dining table: [table]
      sports ball: [ball]
      tv: [television]
  systems:
    comma: &comma {label: CoMMA, corpus: clips, encoder: resnet-grid, text_encoder: minilm, held_out: 0.2}
    shuffled: {<<: *comma, label: "CoMMA, narration shuffled", shuffled: true}
    supplement: {<<: *comma, label: CoMMA without the residual, model: {cross_residual: false}}
  tables:
    - {name: pointing, caption: Pointing at named objects in real clips that training never saw., benchmark: objects, systems: [comma, shuffled]}
    - {name: retrieval, caption: Retrieval among real clips that training never saw., benchmark: retrieval, systems: [comma, supplement]}
  pictures: [{name: heat, system: comma, sentences: 8}]

page: {systems: [ptc-pcfg, ptc-pcfg-shuffled, auto, auto-pictures]}
