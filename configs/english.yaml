# F1 against scale on English transcripts: the recipes auto and pretrained, and the paper's C-PCFG.
#   vidgram run recipes --configfile english   # the README's table
#   vidgram run --configfile english           # all scales, C-PCFG, LC-PCFG and the figures too
# docs/english.md has the results.

study: english
data: data
seeds: [1110, 1117, 1119]

corpora:
  transcripts:
    label: Transcripts
    description: machine transcripts of YouTube farming and cooking videos, not HowTo100M
    text: [transcripts/farming-whisper.tar.gz, transcripts/cooking-asr.tar.gz]
    harvest: {title_lines: 3, unpunctuated: drop, repeated_sentences: drop}
    exclude_youcook2: &youcook2 benchmarks/youcook2/youcookii_annotations_trainval.json
    exclude_split: val  # Their captions are a test set.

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

treebanks:
  masc:  # Only its test trees are used. They are those of the study of languages.
    label: MASC + MCTB
    language: en
    trees: [treebanks/masc.tar.gz, treebanks/mctb.tar.gz]
    patterns: ["*.mrg", "*.txt"]
    references: made by people, MASC (Ide et al.) and MCTB (Yang et al. 2022)

experiments:
  - {systems: [left, right, ceiling], benchmarks: &with-treebank [didemo, youcook2, msrvtt, masc-test]}
  - {systems: [auto], corpus: transcripts, scales: [1k, 3k, 10k, 30k], benchmarks: &all [didemo, youcook2, msrvtt]}
  - {systems: [auto], corpus: transcripts, scales: [100k, all], benchmarks: *with-treebank}
  - {systems: [pretrained], corpus: transcripts, scales: [all], benchmarks: *with-treebank}
  # Seven more seeds, to see whether any collapses.
  - {systems: [auto], corpus: transcripts, scales: [10k], seeds: [1, 2, 3, 4, 5, 6, 7], benchmarks: [didemo, youcook2]}
  - {systems: [c-pcfg], corpus: transcripts, scales: [2.96k, 29.6k, 296k], benchmarks: *all}
  - {systems: [lc-pcfg], corpus: transcripts, scales: [29.6k], seeds: [1110], benchmarks: *all}

tables:
  - name: recipes
    caption: The recipes auto and pretrained. Each seed is a whole run, teachers included.
    metrics: [s_f1, hours]
    rows: [{systems: [right]}, {systems: [auto], scales: [100k, all]}, {systems: [pretrained]}]
  - name: scales
    caption: The recipe auto by the number of sentences that it learns from. Each seed is a whole run, teachers included.
    benchmarks: *all
    metrics: [c_f1, s_f1, hours]
    rows: [{systems: [left, right, ceiling, auto]}]
  - name: compound
    caption: C-PCFG by the number of sentences that it learns from, beside the paper's values on HowTo100M.
    benchmarks: *all
    rows: [{systems: [right, c-pcfg]}]
    paper: true
  - name: recall
    caption: Recall by label on DiDeMo, beside the paper's values on HowTo100M.
    benchmarks: [didemo]
    metrics: [NP, VP, PP, SBAR, ADJP, ADVP, c_f1, s_f1]
    rows: [{systems: [left, right, c-pcfg]}, {systems: [auto], scales: [all]}]
    paper: true
  - name: language-model
    caption: LC-PCFG, which reads each sentence with a pretrained language model, beside C-PCFG.
    benchmarks: *all
    rows: [{systems: [right, c-pcfg, lc-pcfg], scales: [29.6k]}]

figures:
  - {name: didemo, benchmark: didemo, corpus: transcripts, systems: [auto, c-pcfg], baselines: [right], paper: true}
  - {name: youcook2, benchmark: youcook2, corpus: transcripts, systems: [auto, c-pcfg], baselines: [right], paper: true}
  - {name: msrvtt, benchmark: msrvtt, corpus: transcripts, systems: [auto, c-pcfg], baselines: [right], paper: true}
