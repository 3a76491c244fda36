from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of oracles and real data that may lie beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the oracles and real data are not beside this checkout")
    return folder
