import pytest

from tests.miniature import serve
from vidgram.sources.videos import PASSWORD_VARIABLE, USER_VARIABLE


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves the empty folder `server.folder`. The user's own logins stay out of it."""
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    for variable in (USER_VARIABLE, PASSWORD_VARIABLE):
        monkeypatch.delenv(variable, raising=False)
    (tmp_path / "site").mkdir()
    with serve(tmp_path / "site") as running:
        yield running
