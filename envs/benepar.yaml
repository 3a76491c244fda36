# Benepar 0.2.0 needs transformers below 5, so it cannot share an environment with the rest.
# torch comes from PyPI for the reason given in core.yaml.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - benepar==0.2.0
      - filelock==4.7.0
      - huggingface-hub==0.36.2
      - ijson==3.6.0
      - nltk==3.10.4
      - numpy==2.4.6
      - pandas==3.1.2
      - protobuf==7.37.1
      - py3langid==0.4.0
      - pydantic==2.14.4
      - regex==2026.12.32
      - sentencepiece==0.2.3
      - spacy==3.8.21
      - torch==2.13.0
      - torch-struct==0.5
      - tqdm==4.70.2
      - transformers[tokenizers,torch]==4.57.6
