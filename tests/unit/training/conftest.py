import pytest


@pytest.fixture
def hasty_classes(monkeypatch):
    """For tests that train the default recipe on a few lines, from which its classes of words can learn nothing."""
    monkeypatch.setattr("vidgram.teachers.classes._MIN_STEPS", 2)
