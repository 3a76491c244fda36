"""Windows, on which little of vidgram can work.

Jobs need bash, training reads its limits through `resource`, and FFmpeg's pipes are watched with `select`.
"""

import platform

from vidgram.base.errors import InputError


def refuse_windows(subject: str) -> None:
    if platform.system() == "Windows":
        raise InputError(f"{subject} does not work on Windows itself. Install vidgram in WSL (`wsl --install`).")
