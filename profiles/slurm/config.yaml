# vidgram run all --profile slurm --configfile paper
# The variables below name the two partitions and the account. Each rule asks for memory and time by the size of its job.

# A value that starts with ? is Python. Snakemake evaluates a resource once more, hence the repr.
__use_yte__: true
__definitions__:
  - from os import environ

default-resources:
  slurm_partition: ?repr(environ.get("VIDGRAM_CPU_PARTITION", "cpu"))
  ?if environ.get("VIDGRAM_ACCOUNT"):
    slurm_account: ?repr(environ["VIDGRAM_ACCOUNT"])

set-resources:
  train: &gpu
    slurm_partition: ?repr(environ.get("VIDGRAM_GPU_PARTITION", "gpu"))
    gpu: 1
    # SIGTERM comes this long before the time limit, which leaves time for a checkpoint.
    slurm_extra: "'--signal=TERM@60'"
  teach: *gpu  # Only for the teachers that want one.
  extract_features: *gpu
  encode_phrases: *gpu
  harvest_with_punctuator: *gpu
  harvest_with_transcriber: *gpu
  parse_references: *gpu
  train_comma: *gpu
  score_retrieval: *gpu
  detect_objects: *gpu
  encode_segments: *gpu
  extract_regions: *gpu
  encode_captions: *gpu
  train_phrases: *gpu

executor: slurm
jobs: 200
local-cores: 4
software-deployment-method: [conda]
latency-wait: 60
retries: 3
slurm-requeue: true
