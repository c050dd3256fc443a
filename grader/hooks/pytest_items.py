"""Marks as pytest's tests. Students' code never runs in pytest's own process."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, cast

import pytest

from backprop_kit.grader.code.loading.beside import FilesBeside
from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.report import Mark, Report
from backprop_kit.grader.course.checking import check_work
from backprop_kit.grader.course.portable_code import PortableCode
from backprop_kit.grader.render.terminal import diagnosis
from backprop_kit.grader.text.translation import Language, Locale
from backprop_kit.grader.text.verdicts import VERDICTS

REVIEW = "needs-review"
NOT_MARKED = 2  # the exit status, as for `backprop-kit check`


class WorkFile(pytest.File):
    """A file of answers or code that was named on the command line."""

    def collect(self) -> Iterator[pytest.Item]:
        try:
            report, _, locale, _ = check_work(self.config.getoption("backprop_kit"), self.path)
        except (KitError, OSError) as error:
            raise self.CollectError(str(error)) from None
        for mark in report.marks:
            item = MarkItem.from_parent(self, name=mark.name)
            item.mark, item.locale, item.notes = mark, locale, report.notes
            yield item


class MarkItem(pytest.Item):
    mark: Mark
    locale: Locale
    notes: Sequence[str]

    def runtest(self) -> None:
        _conclude(self, self.mark, self.notes, self.locale)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


def one_for_each_function(
    name: str,
    files: Sequence[Path],
    language: Language = "en",
    examples: dict[str, str] | None = None,
    points: float | None = None,
) -> Callable[..., None]:
    """A parametrised test, which needs no plugin. Of the files that exist, the best one counts."""
    program, locale = PortableCode(name, examples or {}), Locale(language)
    with program.opened() as code:
        functions = code.functions

    @cache
    def checked() -> Report | str:
        reports, faults = [], []
        with program.checking("", locale, trusted=True, points=points) as (_, check):
            for file in filter(Path.is_file, files):
                try:
                    data, others = file.read_bytes(), FilesBeside(file)
                    reports.append(check(file.as_posix(), data, others, lines=True))
                except KitError as error:
                    faults.append(str(error))
        if attempts := [r for r in reports if any(m.verdict != "blank" for m in r.marks)]:
            return max(attempts, key=lambda report: report.score)
        missing = f"{files[0].parent}: there is no {' or '.join(file.name for file in files)}"
        return faults[0] if faults else reports[0] if reports else missing

    @pytest.mark.parametrize("function", functions)
    def test(function: str, request: Any) -> None:
        if isinstance(report := checked(), str):
            pytest.fail(report, pytrace=False)
        _conclude(request.node, report[function], report.notes, locale)

    return test  # type: ignore[no-any-return]


class Review:
    """A plugin, added once a test is skipped for a person to look at. The run is then no pass."""

    def __init__(self) -> None:
        self.doubts: dict[str, list[str]] = {}  # the tests that each reason holds up

    @classmethod
    def of(cls, config: pytest.Config) -> "Review":
        plugins = config.pluginmanager
        if not plugins.has_plugin(REVIEW):
            plugins.register(cls(), REVIEW)
        return cast(Review, plugins.get_plugin(REVIEW))

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.section(REVIEW, yellow=True)
        for doubt, tests in self.doubts.items():
            terminalreporter.line(f"{', '.join(tests)}: {doubt}")

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        session.exitstatus = NOT_MARKED


def _conclude(item: pytest.Item, mark: Mark, notes: Sequence[str], locale: Locale) -> None:
    if mark.doubt:
        item.user_properties += [("verdict", REVIEW), ("max", mark.max)]
        Review.of(item.config).doubts.setdefault(mark.doubt, []).append(item.name)
        pytest.skip(f"{REVIEW}: {mark.doubt}")
    item.user_properties += [("verdict", mark.verdict), ("score", mark.score), ("max", mark.max)]
    if not mark.full:
        verdict = locale.text(VERDICTS[mark.verdict][1])
        pytest.fail("\n".join([f"{verdict}: {diagnosis(mark, locale)}", *notes]), pytrace=False)
