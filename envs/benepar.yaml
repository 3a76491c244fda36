# Benepar 0.2.0 needs transformers below 5, so it cannot share an environment with the rest.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pytorch-cpu=2.13
  - transformers=4.57
  - accelerate=1
  - sentencepiece=0.2
  - protobuf=7
  - nltk=3.10
  - spacy=3.8
  - tqdm=4
  - pip
  - pip:
      - benepar==0.2.0
      - torch-struct==0.5
