# Does pretraining on video help a parser more than pretraining on text? It is laid over the English study.
#   vidgram run --configfile english encoders.yaml
# Within a seed, all systems have the same grammar, and their probes learn from the same sentences and trees.

study: encoders

systems:  # No encoder teaches its grammar, so that they differ in nothing but their own scores.
  text: {label: "Text (RoBERTa)", training: {recipe: pretrained, probe: {sentences: 0}}}
  images:
    label: Images and text (SigLIP)
    training: {recipe: pretrained, probe: {sentences: 0, encoder: google/siglip-base-patch16-224}}
  video:
    label: Video and text (X-CLIP)
    training: {recipe: pretrained, probe: {sentences: 0, encoder: microsoft/xclip-base-patch32}}
  causal:  # X-CLIP's words attend only to those before them. So do these, which have seen only text.
    label: Text, left to right (GPT-2)
    training: {recipe: pretrained, probe: {sentences: 0, encoder: openai-community/gpt2}}
  untrained:
    label: Not pretrained (RoBERTa's shape)
    training: {recipe: pretrained, probe: {sentences: 0, pretrained: false}}

experiments:
  - systems: &all [auto, untrained, text, causal, images, video]
    corpus: transcripts
    scales: [30k]
    benchmarks: [masc-test, didemo, youcook2]

tables:
  - {name: encoders, caption: One grammar with each of five frozen encoders., metrics: [s_f1], rows: [{systems: *all}]}

figures: []

differences:
  - {of: &untrained {system: untrained, corpus: transcripts, scale: 30k}, less: {system: auto, corpus: transcripts, scale: 30k}}
  - {of: &text {system: text, corpus: transcripts, scale: 30k}, less: *untrained}
  - {of: &causal {system: causal, corpus: transcripts, scale: 30k}, less: *untrained}
  - {of: &images {system: images, corpus: transcripts, scale: 30k}, less: *untrained}
  - {of: &video {system: video, corpus: transcripts, scale: 30k}, less: *untrained}
  - {of: *images, less: *text}
  - {of: *video, less: *text}
  - {of: *video, less: *causal}
