# Feature extraction with torchvision, timm or ONNX Runtime. It runs the core environment's encoders too.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - ffmpeg=9
  - pip
  - pip:
      - facenet-pytorch==2.5.3  # 2.6 demands torch 2.2 and NumPy 1.
      - ffmpeg-python==0.2.0
      - filelock==4.7.0
      - huggingface-hub==2.8.0
      - ijson==3.6.0
      - nltk==3.10.4
      - numpy==2.4.6
      - onnxruntime==1.32.0
      - openpyxl==3.1.5
      - pandas==3.1.2
      - pillow==13.0.0
      - py3langid==0.4.0
      - pydantic==2.14.4
      - rapidocr==3.10.0
      - regex==2026.12.32
      - safetensors==0.8.0
      - timm==1.0.32
      - tokenizers==0.23.3
      - torch==2.14.1
      - torchvision==0.29.1
      - tqdm==4.70.2
      - transformers==5.27.1
