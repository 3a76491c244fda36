# snakemake --profile profiles/slurm --configfile configs/paper.yaml -- all
# Edit the two partitions and the account. Each rule asks for memory and time by the size of its job.

default-resources:
  slurm_partition: cpu
  # slurm_account: my-project

set-resources:
  train: &gpu
    slurm_partition: gpu
    gpu: 1
    # SIGTERM comes this long before the time limit, which leaves time for a checkpoint.
    slurm_extra: "'--signal=TERM@60'"
  train_teacher: *gpu
  extract_features: *gpu
  encode_phrases: *gpu
  train_punctuator: *gpu
  harvest_with_punctuator: *gpu
  harvest_with_transcriber: *gpu
  parse_references: *gpu
  train_comma: *gpu
  score_retrieval: *gpu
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
