from contextlib import nullcontext

import pytest
from hypothesis import HealthCheck, settings

from viame_score.core.callers import in_flags

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.register_profile("thorough", settings.get_profile("seeded"), max_examples=1000)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def messages_in_flags(request):
    """Tests read messages as the command line words them, unless they are marked `from_python`."""
    with nullcontext() if request.node.get_closest_marker("from_python") else in_flags():
        yield
