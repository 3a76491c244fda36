"""`vidgram`, without the ten seconds that the SLURM plugin adds to its pause while no job succeeds."""

import asyncio
import importlib

from vidgram.cli import main

importlib.import_module("snakemake_executor_plugin_slurm").Executor.sleep = lambda _: asyncio.sleep(0.3)
main()
