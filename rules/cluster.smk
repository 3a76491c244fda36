# What jobs need on a cluster: memory and time, retries under SLURM, and containers.

from vidgram.study import containers


def memory(base, more=lambda w: 0):
    """A job's megabytes: `base + more(wildcards)`, doubled for each time that it has run out."""
    ran_out = engine.times_out_of_memory
    return lambda w, rulename: guess.memory_to_ask(base + more(w), ran_out[rulename, frozenset(w.items())])


def minutes(estimate):
    """A job's time: 15 minutes to start, and `estimate(wildcards, input)` to work."""
    return lambda w, input, attempt: guess.minutes_to_ask(15 + estimate(w, input), attempt)


IN_CONTAINERS = "apptainer" in engine.deployment_methods


def image(environment):
    """The container image of an environment, which is given by its name or by a function of the wildcards."""
    if not IN_CONTAINERS:
        return None
    if callable(environment):
        return lambda wildcards: image(environment(wildcards))
    return str(containers.image(environment))


def prepare_containers():
    containers.require_images(engine.images_needed())
    mount_for_containers()


def mount_for_containers():
    os.environ.update(containers.container_variables(Path(study.path("")), settings.compute.device != "cpu"))


container: image("core")


if IN_CONTAINERS:
    engine.before_jobs.append(prepare_containers)
# A job on a cluster has a node of its own, and plans nothing.
if IN_CONTAINERS and not engine.is_planning:
    mount_for_containers()
