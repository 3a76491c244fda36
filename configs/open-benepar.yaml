# The open study on text alone, with references that Benepar makes.
#   snakemake all --cores 8 --use-conda --configfile configs/open.yaml configs/open-benepar.yaml

study: open-benepar

benchmarks:
  didemo: &benepar {trees: null, references: model-labelled by Benepar (benepar_en3)}
  youcook2: *benepar
  msrvtt: *benepar

experiments:
  - systems: [c-pcfg, left, right, random]
    corpus: transcripts
    scales: [2.96k, 9.4k, 29.6k]
    benchmarks: [didemo, youcook2, msrvtt]

tables:
  - name: table1
    caption: C-PCFG on real transcripts, beside the paper's values on HowTo100M.
    paper: true

differences: []
