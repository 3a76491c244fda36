"""Apptainer's images of the workflow's environments, and what a job in one must see of the machine."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from vidgram.base.errors import InputError

ENVIRONMENTS = ("core", "video", "benepar")
FOLDER_VARIABLE = "VIDGRAM_CONTAINERS"


def image(environment: str) -> Path:
    return Path(os.environ.get(FOLDER_VARIABLE) or "containers", f"{environment}.sif").expanduser().absolute()


def require_images(images: Iterable[str]) -> None:
    if absent := sorted({Path(name) for name in images if not Path(name).is_file()}):
        raise InputError(
            f"{absent[0]} does not exist. Run `vidgram container {' '.join(file.stem for file in absent)}`, "
            f"or set {FOLDER_VARIABLE} to the folder with the images."
        )


def container_variables(data: Path, with_gpu: bool) -> dict[str, str]:
    """The environment in which to start a container.

    Its home is the study's folder, so the user's own models and logins have to be mounted and named.
    """
    from huggingface_hub.constants import HF_HOME, HF_HUB_CACHE

    netrc = Path(os.environ.get("NETRC") or Path.home() / ".netrc")
    # Apptainer mounts only what exists, and a job may be the first to write to these.
    folders = [data.absolute(), Path(HF_HOME), Path(HF_HUB_CACHE)]
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
    links = [entry for entry in (data, *data.iterdir()) if entry.is_symlink() and entry.exists()]
    mounts = [*folders, *(link.resolve() for link in links), *filter(Path.is_file, [netrc])]
    earlier = filter(None, os.environ.get("APPTAINER_BIND", "").split(","))
    variables = {
        "APPTAINER_BIND": ",".join(dict.fromkeys([*earlier, *map(str, mounts)])),
        "HF_HOME": HF_HOME,
        "NETRC": str(netrc),
    }
    # On a node without the driver, Apptainer would warn in every job.
    return variables | {"APPTAINER_NV": "true" if with_gpu and shutil.which("nvidia-smi") else "false"}
