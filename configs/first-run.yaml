# Scores for the README's two lines. It is laid over the vidgram.yaml that `vidgram init subtitles` writes:
#   vidgram run --configfile vidgram.yaml first-run.yaml
# docs/first-run.md has the results.

benchmarks:
  didemo:
    label: DiDeMo (development)
    trees: vidgram:didemo-val
    captions: {file: benchmarks/didemo/val_data.json, format: didemo}
    references: &substitute model-labelled by a BERT span parser that stands in for Benepar
  youcook2:
    label: YouCook2 (development)
    trees: vidgram:youcook2-dev
    captions: {file: benchmarks/youcook2/youcookii_annotations_trainval.json, format: youcook2, split: train}
    references: *substitute
  msrvtt:
    label: MSR-VTT (development)
    trees: vidgram:msrvtt-dev
    captions: {file: benchmarks/msrvtt/train_val_annotation.zip, format: msrvtt, split: val}
    references: *substitute

experiments:
  - {corpus: text, systems: [auto, left, right], benchmarks: [didemo, youcook2, msrvtt]}

tables:
  - {name: table1, caption: F1 of the first run on YouTube subtitles of farming videos.}
