# Scores for the README's two lines. It is laid over the vidgram.yaml that `vidgram init subtitles` writes:
#   vidgram run --configfile vidgram.yaml configs/first-run.yaml
# docs/first-run.md says what the folders hold.

seeds: [1110, 1117, 1119]  # The first is the one that the two lines train.

benchmarks:
  didemo:
    label: DiDeMo (development)
    trees: references/didemo-val.trees
    references: &substitute model-labelled by a BERT span parser that stands in for Benepar
  youcook2: {label: YouCook2 (development), trees: references/youcook2-dev.trees, references: *substitute}
  msrvtt: {label: MSR-VTT (development), trees: references/msrvtt-dev.trees, references: *substitute}

experiments:
  - {corpus: text, systems: [auto, left, right], benchmarks: [didemo, youcook2, msrvtt]}

tables:
  - {name: table1, caption: F1 of the first run on YouTube subtitles of farming videos.}
