# CoMMA on real clips with real encoder weights, at a size for one core. It stands in for HowTo100M and MIL-NCE.
#   snakemake --cores 1 --configfile configs/comma-clips.yaml --config data=FOLDER -- all
# The folder holds clips/videos and clips/videodatainfo.json (docs/sources.md).

study: comma-clips
data: data
seeds: [1110]
also_harvest: [clips]

corpora:
  clips:
    label: Clips
    description: 1,000 clips from MSR-VTT's test set, with all their captions
    captions: {file: clips/videodatainfo.json, format: msrvtt}
    videos: clips/videos

encoders:
  resnet-grid:
    kind: image-grid
    label: ResNet-50's 7 x 7 regions of one frame (in place of S3D)
    weights: microsoft/resnet-50
    rows_per_video: 2

grounding:
  text_encoders:
    minilm: {kind: frozen, label: all-MiniLM-L6-v2 (in place of MIL-NCE's tower), weights: sentence-transformers/all-MiniLM-L6-v2}
  model: {size: 32}
  training: {epochs: 1, batch_size: 8, learning_rate: 0.003, weight_decay: 0.3, warm_up: 50}
  rollout: scaled

  systems:
    comma: &comma {label: CoMMA, corpus: clips, encoder: resnet-grid, text_encoder: minilm, held_out: 0.2}
    supplement: {<<: *comma, label: CoMMA without the residual, model: {cross_residual: false}}
    shallow: {<<: *comma, label: Shallow co-attention, model: {layers: [cross]}}

  tables:
    - {name: retrieval, caption: Retrieval among real clips that training never saw., benchmark: retrieval, systems: [comma, supplement, shallow]}

  pictures:
    - {name: heat, system: comma, sentences: 8}
    - {name: heat-supplement, system: supplement, sentences: 8}
