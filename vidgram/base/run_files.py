"""The names of the files in the folder of a run. Code that only looks for them need not import torch."""

GRAMMAR = "grammar.json"
WEIGHTS = "grammar.safetensors"
RUN = "run.json"
CHECKPOINT = "checkpoint.safetensors"
