import pytest
from click.testing import CliRunner
from hypothesis import settings

from backprop_kit.grader.cli import main
from backprop_kit.grader.code.repair.finder import LineFinder
from backprop_kit.grader.course.grading.jobs import Jobs

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def kit(tmp_path, monkeypatch):
    """Runs a command in an empty folder. A traceback fails the test."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture(autouse=True)
def no_search_for_lines(request, monkeypatch):
    """The search takes longer than marking, so only tests that are marked `lines` make it."""
    if not request.node.get_closest_marker("lines"):
        monkeypatch.setattr(Jobs, "find_lines", lambda jobs: None)
        monkeypatch.setattr(LineFinder, "with_lines", lambda finder, report, *_: report)
