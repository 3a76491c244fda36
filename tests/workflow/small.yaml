# The example, shrunk: every stage, on too little data to learn from.
example: {videos: 4, sentences_per_video: 20, transcripts: 8, benchmark_sentences: 20}
compute: {device: cpu}
corpora:
  shapes:
    training:
      epochs: 1
      batch_size: 8
      grammar: {nonterminals: 4, preterminals: 6, symbol_size: 16}
experiments:
  - systems: [c-pcfg, mmc-pcfg, ptc-pcfg, left, right, random]
    corpus: shapes
    scales: [40]
    benchmarks: [descriptions]
  - {systems: [c-pcfg], corpus: shapes, scales: [20], benchmarks: [descriptions]}
figures:
  - {name: figure1, benchmark: descriptions, corpus: shapes}
