# The study of languages on its development trees, for choosing settings. No test tree is scored.
#   snakemake all --cores 8 --configfile configs/languages.yaml configs/languages-dev.yaml --config data=FOLDER
# It is the same study, so its grammars are not trained again for the test trees.

experiments:
  - {corpus: en, benchmarks: [en-dev], systems: &all [left, right, c-pcfg, auto, auto-unfitted, pretrained, ceiling]}
  - {corpus: is, benchmarks: [is-dev], systems: *all}
  - {corpus: ja, benchmarks: [ja-dev], systems: *all}
  - {corpus: tr, benchmarks: [tr-dev], systems: *all}
  - {corpus: en-mirrored, benchmarks: [en-mirrored-dev], systems: [auto]}
  - {corpus: ja-mirrored, benchmarks: [ja-mirrored-dev], systems: [auto]}
  - {corpus: tr-mirrored, benchmarks: [tr-mirrored-dev], systems: [auto]}
