# What jobs need on a cluster: memory and time, retries under SLURM, and containers.

from collections import Counter

from snakemake.settings.types import DeploymentMethod

from vidgram.study import containers, slurm

OUT_OF_MEMORY = Counter()
"""How often each job has run out, by its rule and wildcards."""


def memory(base, more=lambda w: 0):
    """A job's megabytes."""
    return lambda w, rulename: guess.memory_to_ask(base + more(w), OUT_OF_MEMORY[rulename, frozenset(w.items())])


def minutes(estimate):
    """A job's time: 15 minutes to start, and `estimate(wildcards, input)` to work."""
    return lambda w, input, attempt: guess.minutes_to_ask(15 + estimate(w, input), attempt)


def watch_slurm(plugin):
    """The plugin waits for ever for a pre-empted job that is not requeued, and tells no rule why a job failed."""
    query, report_error = plugin.query_job_status, plugin.Executor.report_job_error

    async def query_job_status(command, logger):
        states, seconds = await query(command, logger)
        return states and slurm.without_limbo(states), seconds

    def report_job_error(executor, submitted, msg=None, **details):
        job, number, log = submitted.job, submitted.external_jobid, (submitted.aux or {}).get("slurm_logfile")
        if number and not job.is_group() and slurm.ran_out_of_memory(number, msg or "", log):
            OUT_OF_MEMORY[job.rule.name, frozenset(job.wildcards.items())] += 1
        report_error(executor, submitted, msg, **details)

    plugin.query_job_status, plugin.Executor.report_job_error = query_job_status, report_job_error


# Snakemake has imported every executor that is installed.
if workflow.is_main_process and "snakemake_executor_plugin_slurm" in sys.modules:
    watch_slurm(sys.modules["snakemake_executor_plugin_slurm"])

IN_CONTAINERS = DeploymentMethod.APPTAINER in workflow.deployment_settings.deployment_method


def image(environment):
    """That of an environment, which is given by its name or by a function of the wildcards."""
    if not IN_CONTAINERS:
        return None
    if callable(environment):
        return lambda wildcards: image(environment(wildcards))
    return str(containers.image(environment))


def prepare_containers():
    containers.require_images(job.container_img_url for job in workflow.dag.needrun_jobs() if not job.is_norun)
    mount_for_containers()


def mount_for_containers():
    os.environ.update(containers.container_variables(Path(study.path("")), settings.compute.device != "cpu"))


container: image("core")


# A job on a cluster has a node of its own, and skips `onstart`.
if IN_CONTAINERS and not workflow.is_main_process:
    mount_for_containers()
