# The paper's tables and figures, drawn from the numbers that it prints. Nothing is trained, and no data is needed.
#   vidgram run --cores 1 --configfile configs/published.yaml -- all

study: published
data: data

tables:
  - name: table1
    paper: only
    caption: F1 by training set, as published by Zhang et al. (2022).
    benchmarks: &benchmarks [didemo, youcook2, msrvtt]
    bold_best: true
    rows:
      - {systems: [mmc-pcfg], corpora: *benchmarks}
      - {systems: [mmc-pcfg, ptc-pcfg], corpora: [howto100m], scales: [592k]}
  - name: table2
    paper: only
    caption: F1 by video and span encoder, as published by Zhang et al. (2022). MM is MMC-PCFG's set of experts.
    benchmarks: *benchmarks
    layout: encoders
    bold_best: true
    rows:
      - {systems: [milnce-lstm, mm-lstm, milnce-tinybert, ptc-pcfg, clip-clip], corpora: [howto100m], scales: [296k]}
  - name: table_cost
    paper: only
    caption: Hours of training by number of sentences, as published by Zhang et al. (2022).
    metrics: [hours]
    layout: scales
    rows:
      - &scaling {systems: [c-pcfg, mmc-pcfg, ptc-pcfg], corpora: [howto100m]}
  - &full
    name: table_didemo
    paper: only
    caption: Recall by label and F1 on DiDeMo, as published by Zhang et al. (2022).
    benchmarks: [didemo]
    metrics: [NP, VP, PP, SBAR, ADJP, ADVP, c_f1, s_f1]
    bold_best: true
    rows:
      - &baselines {systems: [left, right, random]}
      - {corpora: [didemo]}
      - {systems: [mmc-pcfg], corpora: [youcook2, msrvtt]}
      - *scaling
  - <<: *full
    name: table_youcook2
    caption: Recall by label and F1 on YouCook2, as published by Zhang et al. (2022).
    benchmarks: [youcook2]
    rows:
      - *baselines
      - {corpora: [youcook2]}
      - {systems: [mmc-pcfg], corpora: [didemo, msrvtt]}
      - *scaling
  - <<: *full
    name: table_msrvtt
    caption: Recall by label and F1 on MSR-VTT, as published by Zhang et al. (2022).
    benchmarks: [msrvtt]
    rows:
      - *baselines
      - {corpora: [msrvtt]}
      - {systems: [mmc-pcfg], corpora: [didemo, youcook2]}
      - *scaling

figures:
  - &curves
    name: figure2
    paper: only
    benchmark: didemo
    corpus: howto100m
    systems: [c-pcfg, mmc-pcfg, ptc-pcfg]
    in_domain: [c-pcfg, mmc-pcfg]
    baselines: [right]
  - {<<: *curves, name: figure3, benchmark: youcook2}
  - {<<: *curves, name: figure4, benchmark: msrvtt}
