# The open study: real, openly mirrored data in place of HowTo100M, and model-labelled reference trees.
#   snakemake all --cores 8 --configfile configs/open.yaml --config data=FOLDER
# docs/open-study.md says what the folder holds.

study: open
data: data
seeds: [1110, 1117, 1119, 1120, 1121]

punctuators:
  farming:
    transcripts: [transcripts/farming-whisper.tar.gz]
    harvest: &whisper
      title_lines: 3  # The farming files have a title. The cooking files lose three sentences to it.
      unpunctuated: drop
      repeated_sentences: drop
    training:
      base_model: sentence-transformers/all-MiniLM-L6-v2
      layers: 3
      steps: 1000
      words: 2000000
      held_out: 0.03

corpora:
  transcripts:
    label: Transcripts
    description: machine transcripts of YouTube farming and cooking videos, not HowTo100M
    text: [transcripts/farming-whisper.tar.gz, transcripts/cooking-asr.tar.gz]
    harvest: *whisper
    exclude_youcook2: &youcook2 benchmarks/youcook2/youcookii_annotations_trainval.json
    exclude_split: val  # Their captions are a test set.
  subtitles:
    label: Subtitles
    description: YouTube subtitles of farming videos, split by a small punctuator trained on the transcripts
    text: [subtitles/farming-srt.tar.gz]
    punctuator: farming
  clips:
    label: Clips
    description: 1,000 clips from MSR-VTT's test set, with five captions each
    captions: {file: clips/videodatainfo.json, format: msrvtt}
    videos: clips/videos
    captions_per_video: 5

benchmarks:
  didemo:
    label: DiDeMo
    trees: vidgram:didemo-test
    captions: {file: benchmarks/didemo/test_data.json, format: didemo, expected: 4021}
    references: &substitute model-labelled by a BERT span parser that stands in for Benepar
  youcook2:
    label: YouCook2
    trees: vidgram:youcook2-val
    captions: {file: *youcook2, format: youcook2, split: val, expected: 3492}
    references: *substitute
  msrvtt:
    label: MSR-VTT
    trees: vidgram:msrvtt-test
    captions: {file: benchmarks/msrvtt/test_videodatainfo.json.zip, format: msrvtt, split: test, expected: 59800}
    references: *substitute

encoders:
  xclip:
    kind: xclip
    label: X-CLIP video tower (in place of MIL-NCE)
    weights: microsoft/xclip-base-patch32
    fps: 3
    frames: 8
    rows_per_video: 1
  resnet50:
    kind: image-logits
    label: ResNet-50
    weights: microsoft/resnet-50
    fps: 3
    rows_per_video: 4
  dinov2:
    kind: image-pooled
    label: DINOv2-small
    weights: facebook/dinov2-small
    fps: 3
    rows_per_video: 4

span_encoders:
  lstm:
    kind: lstm
    label: LSTM
  xclip-text:
    kind: frozen
    label: X-CLIP text tower, frozen (in place of MIL-NCE)
    weights: microsoft/xclip-base-patch32

systems:
  mmc-pcfg:
    encoders: [xclip, resnet50, dinov2]
    span_encoder: lstm
  ptc-pcfg: &ptc
    encoders: [xclip]
    span_encoder: xclip-text
    projection: identity  # The stored features are already in the joint space,
    similarity: cosine  # and X-CLIP was trained on cosines.
  ptc-pcfg-shuffled:
    <<: *ptc
    model: ptc-pcfg
    label: PTC-PCFG, videos shuffled
    training: {shuffled_videos: true}
  # The ablation: `best` with one lever taken away.
  best-no-bonus:
    label: Best without the right-edge bonus
    decoder: minimum-risk
    training: {recipe: best, focus: {right_edge_bonus: 0}}
  best-no-endings:
    label: Best without sentence endings
    decoder: minimum-risk
    training: {recipe: best, focus: {ending_weight: 0}}
  best-cold-start:
    label: Best from random weights
    decoder: minimum-risk
    training: {recipe: best, focus: {warm_start: false}}
  best-one-teacher:
    label: Best with one teacher
    decoder: minimum-risk
    training: {recipe: best, focus: {teachers: 1}}
  best-viterbi:
    label: Best decoded by Viterbi
    grammar_of: best
    decoder: viterbi
  teacher:
    label: A teacher alone
    decoder: minimum-risk
    training: {recipe: best, focus: {teachers: 0}}

also_harvest: [subtitles]

# MSR-VTT has 59,800 captions, so parsing it with z takes longer than most of these runs train. Only their first seed does, up to 29.6k.
experiments:
  - {systems: [left, right, random], benchmarks: &all [didemo, youcook2, msrvtt]}
  - {systems: [c-pcfg], corpus: transcripts, scales: [2.96k, 9.4k, 29.6k], benchmarks: &small [didemo, youcook2]}
  - {systems: [c-pcfg], corpus: transcripts, scales: [2.96k, 9.4k, 29.6k], seeds: &one [1110], benchmarks: *all}
  - {systems: [c-pcfg], corpus: transcripts, scales: [296k], seeds: *one, benchmarks: *small}
  - {systems: [c-pcfg-bonus], corpus: transcripts, scales: [29.6k], benchmarks: *small}
  - {systems: [lc-pcfg], corpus: transcripts, scales: [29.6k], seeds: *one, benchmarks: *all}
  # The clips are from MSR-VTT's test set.
  - {systems: [c-pcfg, c-pcfg-bonus, mmc-pcfg, ptc-pcfg, ptc-pcfg-shuffled], corpus: clips, benchmarks: *small}
  - {systems: [best], corpus: transcripts, seeds: [1110, 1117, 1119], benchmarks: *all}
  - {systems: [best-no-prior], corpus: transcripts, seeds: [1110, 1117], benchmarks: *all}
  - systems: [best-no-bonus, best-no-endings, best-cold-start, best-one-teacher, best-viterbi]
    corpus: transcripts
    seeds: *one
    benchmarks: *all
  - {systems: [teacher], corpus: transcripts, seeds: [0, 1], benchmarks: *all}  # The seeds of the two teachers.

tables:
  - name: headline
    caption: Our best recipe, beside C-PCFG and LC-PCFG. Its seeds share their teachers.
    metrics: [s_f1]
    rows:
      - {systems: [right, c-pcfg, c-pcfg-bonus, lc-pcfg], corpora: [transcripts], scales: [29.6k]}
      - {systems: [best-no-prior, best]}
  - name: best
    caption: Our best recipe. Its seeds share their teachers, and start from the same one.
    metrics: [c_f1, s_f1, hours]
    rows: [{systems: [best]}]
  - name: ablation
    caption: Our best recipe with its levers taken away. The hours include those of the teachers, which the rows share.
    metrics: [s_f1, hours]
    rows:
      - {systems: [best]}
      - {systems: [best-viterbi, best-one-teacher, best-cold-start, best-no-endings, best-no-bonus, best-no-prior, teacher]}
  - name: hours
    caption: Training time.
    metrics: [hours]
  - name: table1
    caption: C-PCFG on real transcripts, beside the paper's values on HowTo100M.
    benchmarks: [didemo, youcook2, msrvtt]
    rows: [{systems: [left, right, random, c-pcfg], corpora: [transcripts]}]
    paper: true
  - name: table2
    caption: The three models and two controls, after one epoch on real clips.
    rows: [{systems: [right, random, c-pcfg, c-pcfg-bonus, mmc-pcfg, ptc-pcfg, ptc-pcfg-shuffled], corpora: [clips]}]
    benchmarks: *small
  - name: table3
    caption: Recall by label on DiDeMo.
    benchmarks: [didemo]
    metrics: [NP, VP, PP, SBAR, ADJP, ADVP, c_f1, s_f1]
    rows: [{systems: [left, right, random, c-pcfg], corpora: [transcripts]}]
    paper: true

differences:
  - {of: {system: mmc-pcfg, corpus: clips}, less: &text-alone {system: c-pcfg, corpus: clips}}
  - {of: &with-video {system: ptc-pcfg, corpus: clips}, less: *text-alone}
  - {of: *with-video, less: {system: ptc-pcfg-shuffled, corpus: clips}}
  - {of: *with-video, less: {system: c-pcfg-bonus, corpus: clips}}
  - {of: {system: c-pcfg-bonus, corpus: clips}, less: *text-alone}
  - {of: &at-29k {system: c-pcfg, corpus: transcripts, scale: 29.6k}, less: {system: c-pcfg, corpus: transcripts, scale: 9.4k}}
  - {of: &with-bonus {system: c-pcfg-bonus, corpus: transcripts, scale: 29.6k}, less: *at-29k}
  - {of: *with-bonus, less: {system: right}}

figures:
  - {name: figure2, benchmark: didemo, corpus: transcripts, systems: [c-pcfg], paper: true}
  - {name: figure3, benchmark: youcook2, corpus: transcripts, systems: [c-pcfg], paper: true}
  - {name: figure4, benchmark: msrvtt, corpus: transcripts, systems: [c-pcfg], paper: true}
