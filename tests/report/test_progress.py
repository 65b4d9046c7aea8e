import io

import pytest

from viame_score.report import terminal


@pytest.mark.parametrize("is_terminal", [True, False])
def test_the_bar_shows_only_on_a_terminal(is_terminal, monkeypatch):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setattr(terminal, "DELAY_SECONDS", 0)
    assert list(terminal.bar(iter("abc"), "Scoring", 3)) == ["a", "b", "c"]
    assert ("0/3" in stream.getvalue()) == is_terminal
