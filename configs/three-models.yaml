# C-, MMC- and PTC-PCFG on real clips, each video model beside its shuffled twin. See docs/video.md.
#   vidgram run all --cores 2 --configfile three-models --config data=FOLDER
# The settings are those of the paper's in-domain rows, and none was tuned on trees. The cost alone decided the epochs.

study: three-models
data: data
seeds: [1110, 1117, 1119, 1120, 1121]
threads: 1

corpora:
  clips:
    label: Clips
    description: 1,000 clips from MSR-VTT's test set, with all their captions
    captions: {file: clips/videodatainfo.json, format: msrvtt}
    videos: clips/videos
    shards: 2
    harvest: {max_words: 19}
    training:
      recipe: released
      edition: 2
      epochs: 3
      batch_size: 16
      held_out: 0.1  # The captions of about 100 clips, among which each matcher is asked to retrieve.
      grammar: {vocabulary_size: 2000}

benchmarks:  # The clips are MSR-VTT's test set, so that is no benchmark here.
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
  xclip: {kind: xclip, label: X-CLIP on eight frames, weights: &xclip microsoft/xclip-base-patch32, frames: 8, rows_per_video: 1}
  # Not its logits: all of them lie near -9, and MMC-PCFG's transformer then gives every clip the same embedding.
  resnet: {kind: image-pooled, label: ResNet-50 on four frames, weights: microsoft/resnet-50, rows_per_video: 4}
  dinov2: {kind: image-pooled, label: DINOv2-small on four frames, weights: facebook/dinov2-small, rows_per_video: 4}

span_encoders:
  lstm: {kind: lstm, label: LSTM}
  xclip: {kind: frozen, label: X-CLIP's text tower (in place of MIL-NCE's), weights: *xclip}

systems:
  mmc-pcfg: &mmc {model: mmc-pcfg, encoders: [resnet, dinov2, xclip], span_encoder: lstm}
  # As the paper's table 2 joins CLIP's towers: the text tower is frozen, and both heads start as the pretrained ones.
  ptc-pcfg: &ptc {model: ptc-pcfg, encoders: [xclip], span_encoder: xclip, projection: identity, similarity: cosine}
  mmc-pcfg-shuffled: {<<: *mmc, label: "MMC-PCFG, clips shuffled", training: {shuffled_videos: true}}
  ptc-pcfg-shuffled: {<<: *ptc, label: "PTC-PCFG, clips shuffled", training: {shuffled_videos: true}}

experiments:
  - systems: &all [right, c-pcfg, mmc-pcfg, mmc-pcfg-shuffled, ptc-pcfg, ptc-pcfg-shuffled]
    corpus: clips
    benchmarks: [didemo, youcook2]

tables:
  - {name: models, caption: The paper's three models on real clips., metrics: [c_f1, s_f1, hours], rows: [{systems: *all}]}
  - {name: recall, caption: Recall by label of the three models., metrics: [NP, VP, PP], rows: [{systems: *all}]}
  - {name: retrieval, caption: How well each matcher finds a held-out sentence's clip., metrics: [retrieval], rows: [{systems: *all}]}

differences:
  - {of: &mmc-runs {system: mmc-pcfg, corpus: clips}, less: {system: mmc-pcfg-shuffled, corpus: clips}}
  - {of: &ptc-runs {system: ptc-pcfg, corpus: clips}, less: {system: ptc-pcfg-shuffled, corpus: clips}}
  - {of: *mmc-runs, less: &text {system: c-pcfg, corpus: clips}}
  - {of: *ptc-runs, less: *text}
  - {of: *ptc-runs, less: *mmc-runs}
