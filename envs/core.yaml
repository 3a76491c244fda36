# Every rule but Benepar's. torch comes from PyPI, whose Linux build has CUDA wherever the environment is created;
# conda would choose a CPU build on a login node without a GPU.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - ffmpeg=9
  - pip
  - pip:
      - ffmpeg-python==0.2.0
      - filelock==4.7.0
      - ijson==3.6.0
      - jinja2==3.1.6
      - matplotlib==3.11.2
      - nltk==3.10.4
      - numba==0.68.1
      - numpy==2.4.6
      - openpyxl==3.1.5
      - pandas==3.1.2
      - pillow==13.0.0
      - py3langid==0.4.0
      - pydantic==2.14.4
      - pyyaml==6.0.5
      - requests==2.34.2
      - rjieba==0.2.2
      - safetensors==0.8.0
      - scipy==1.17.1
      - seaborn==0.13.2
      - spacy==3.8.21
      - srt==3.5.3
      - tenacity==9.2.1
      - tokenizers==0.23.3
      - torch==2.13.0
      - tqdm==4.70.2
      - transformers==5.27.1
      - urllib3==2.8.1
      - webvtt-py==0.6.0
      - yt-dlp==2026.12.12
