# The tables of CoMMA (Tan et al. 2021), from the sources in the registry. docs/comma.md says what it needs.
#   snakemake all --cores 8 --use-conda --configfile configs/comma.yaml

study: comma
data: data
seeds: [1110]
threads: 4
also_harvest: [howto100m]  # For the table of what was kept and dropped.

punctuators:
  fullstop:
    model: oliverguhr/fullstop-punctuation-multilang-large

corpora:
  howto100m:
    label: HowTo100M
    description: a hundredth of HowTo100M, without YouCook2's videos
    text: [howto100m/raw_caption.zip]
    punctuator: fullstop
    exclude_youcook2: &youcook2 benchmarks/youcook2/youcookii_annotations_trainval.json
    share: 0.01  # The authors' list of clips was never released. An hour of video gives 0.6 GB of grids.
    min_coverage: 0.7
    videos: howto100m/videos
    fetch: {origin: server}
    shards: 32

encoders:
  s3d-7x7: &s3d {kind: s3d-grid, weights: weights/s3d_howto100m.pth, fps: 5, frames: 16, label: "MIL-NCE's S3D, 2 x 7 x 7"}
  s3d-4x4: {<<: *s3d, size: 128, label: "MIL-NCE's S3D, 2 x 4 x 4"}

grounding:
  text_encoders:
    milnce: {kind: mil-nce, label: MIL-NCE's text tower, weights: weights/s3d_howto100m.pth, dictionary: weights/s3d_dict.npy}

  systems:
    comma: &comma {label: CoMMA, corpus: howto100m, encoder: s3d-7x7, text_encoder: milnce, held_out: 0.01}
    supplement:
      <<: *comma
      label: CoMMA as its supplement describes it
      encoder: s3d-4x4
      model: {cross_residual: false}
      training: {warm_up: epoch, decay: none}
    shallow: {<<: *comma, label: Shallow co-attention, model: {layers: [cross]}}
    full: {<<: *comma, label: Full attention with a sentinel, model: {layers: [full, full]}}

  benchmarks:
    interactions:
      label: YouCook2-Interactions
      description: the boxes of Tan et al. (2021) on YouCook2's validation videos
      segments: interactions/final_dataset_segments.pkl
      boxes: interactions/final_dataset_annotations.pkl
      captions: *youcook2
      videos: benchmarks/youcook2/videos
      fetch: {origin: yt-dlp, height: 1080}  # Eight videos have boxes in native pixels.
      min_coverage: 0.7
      published:
        CoMMA: 55.80
        Active Hands, supervised, the object's centre: 70.40
        Active Hands, supervised, between the hands: 61.47
        Active Hands, supervised, both: 64.47

  flickr30k:
    regions:  # Or {label: DETR, supplied: null, detector: facebook/detr-resnet-50}, with the images.
      label: Faster R-CNN trained on Visual Genome
      supplied: flickr30k/regions
    systems:  # The supplement lists 0.01 twice in two groups of its table 7. We read the second as 0.001.
      cross-sentence: {label: "1 cross, sentence loss", model: &one {layers: [cross]}, training: &sentence {word_weight: 0, sentence_weight: 1}, published: [35.43, 64.48, 73.92, 68.68]}
      cross2-sentence: {label: "2 cross, sentence loss", model: &two {layers: [cross, cross]}, training: *sentence, published: [39.03, 66.91, 75.15, 70.13]}
      self-sentence: {label: "2 cross + self, sentence loss", training: *sentence, published: [39.31, 68.43, 77.35, 67.36]}
      cross-0: {label: "1 cross, word loss", model: *one, training: {sentence_weight: 0}, published: [49.99, 76.72, 83.51, 74.97]}
      cross-0.01: {label: "1 cross, both, weight 0.01", model: *one, training: &high {sentence_weight: 0.01}, published: [52.59, 75.42, 80.82, 75.80]}
      cross-0.005: {label: "1 cross, both, weight 0.005", model: *one, published: [52.43, 76.11, 81.75, 76.65]}
      cross-0.001: {label: "1 cross, both, weight 0.001", model: *one, training: &low {sentence_weight: 0.001}, published: [45.72, 71.05, 77.84, 71.99]}
      cross2-0.01: {label: "2 cross, both, weight 0.01", model: *two, training: *high, published: [52.44, 75.55, 81.13, 75.71]}
      cross2-0.005: {label: "2 cross, both, weight 0.005", model: *two, published: [53.80, 76.69, 82.28, 76.78]}
      cross2-0.001: {label: "2 cross, both, weight 0.001", model: *two, training: *low, published: [46.23, 73.32, 80.70, 72.94]}
      self-0.01: {label: "2 cross + self, both, weight 0.01", training: *high, published: [47.57, 75.59, 82.63, 72.92]}
      self-0.005: {label: "2 cross + self, both, weight 0.005", published: [48.53, 76.26, 82.98, 73.78]}
      self-0.001: {label: "2 cross + self, both, weight 0.001", training: *low, published: [48.81, 76.33, 82.99, 75.32]}

  tables:
    - name: pointing
      caption: Pointing accuracy on YouCook2-Interactions.
      benchmark: interactions
      systems: &video [comma, supplement, shallow, full]
    - {name: retrieval, caption: Retrieval among held-out videos., benchmark: retrieval, systems: *video}
    - name: table5
      caption: Flickr30k by layers, with the sentence loss alone.
      benchmark: flickr30k
      systems: [cross-sentence, cross2-sentence, self-sentence]
    - name: table6
      caption: Flickr30k with the sentence loss added to the word loss.
      benchmark: flickr30k
      systems: [cross-0, cross-0.005, cross2-0.005, self-0.005]
    - name: table7
      caption: Flickr30k by the weight of the sentence loss. The supplement prints 0.01 for two of the rows with 0.001.
      benchmark: flickr30k
      systems: [cross-0, cross-0.01, cross-0.005, cross-0.001, cross2-0.01, cross2-0.005, cross2-0.001, self-0.01, self-0.005, self-0.001]

  pictures:
    - {name: heat, system: comma, benchmark: interactions, sentences: 6}
    - {name: constituents, system: comma, benchmark: interactions, sentences: 2, grammar: c-pcfg}
