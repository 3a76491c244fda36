"""The machine's NVIDIA cards as their driver reports them, and the build of torch that each needs. No torch here."""

import re
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

INDEX = "https://download.pytorch.org/whl"


class Build(NamedTuple):
    capabilities: tuple[float, float]
    """The least and the greatest compute capability that it has kernels for."""
    driver: int
    """The oldest that runs it."""


BUILDS = {"cu130": Build((7.5, 12.9), 580), "cu126": Build((5.0, 9.9), 525)}
"""From torch's own table, `torch.cuda.PYTORCH_RELEASES_CODE_CC`, and NVIDIA's of minor version compatibility."""
USUAL_BUILD = "cu130"
"""What pip installs unless it is told otherwise needs as much as this one."""
_RELEASES, _PINNED = re.compile(r"2\.(9|1[0-4])\.\d+"), "2.13.0"
"""The releases of torch that come in both builds, and the one to name in place of any other."""


class Card(NamedTuple):
    name: str
    driver: int
    capability: float | None = None
    """An old driver does not tell."""

    def fits(self, build: Build) -> bool:
        least, greatest = build.capabilities
        return self.driver >= build.driver and least <= (self.capability or least) <= greatest

    @property
    def build(self) -> str | None:
        """The newest that runs on it."""
        return next((name for name, build in BUILDS.items() if self.fits(build)), None)


def find_cards() -> list[Card]:
    """Empty without a card or a driver."""
    for fields in ("name,driver_version,compute_cap", "name,driver_version"):
        try:
            command = ["nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader"]
            answer = subprocess.run(command, capture_output=True, text=True, timeout=30, check=True).stdout
        except subprocess.CalledProcessError:
            continue
        except (OSError, subprocess.TimeoutExpired):
            break
        rows = re.findall(r"^(.+?), (\d+)\.[\d.]+(?:, (\d+\.\d+))?", answer, re.MULTILINE)
        return [Card(name, int(driver), float(capability) if capability else None) for name, driver, capability in rows]
    return []


def advice(cards: Sequence[Card], torch_version: str) -> str:
    """What to install so that torch runs on these cards."""
    if not cards:
        return "nvidia-smi finds no card: check the driver, and in a container that it was started with --nv."
    card = min(cards, key=lambda card: card.capability or 0)
    subject = f"The {card.name} with driver {card.driver}"
    if card.build is None:
        drivers = [build.driver for build in BUILDS.values() if card._replace(driver=build.driver).fits(build)]
        return f"{subject} " + (f"needs driver {min(drivers)} or newer." if drivers else "fits no build that we know.")
    release = torch_version.partition("+")[0]
    release, index = release if _RELEASES.fullmatch(release) else _PINNED, f"{INDEX}/{card.build}"
    return (
        f"{subject} takes torch's build {card.build}: `pip install torch=={release}+{card.build} --extra-index-url "
        f"{index}`. For the workflow's conda environments, delete them and run with PIP_EXTRA_INDEX_URL={index}. "
        f"For its containers, run `vidgram container --build {card.build}`."
    )
