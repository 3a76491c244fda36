# The English study's C-PCFG, with references that Benepar makes.
#   snakemake all --cores 8 --use-conda --configfile configs/english.yaml configs/english-benepar.yaml

study: english-benepar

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

figures:
  - {name: didemo, benchmark: didemo, corpus: transcripts, paper: true}
  - {name: youcook2, benchmark: youcook2, corpus: transcripts, paper: true}
  - {name: msrvtt, benchmark: msrvtt, corpus: transcripts, paper: true}
