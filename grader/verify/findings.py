"""What `verify` reports."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

FAULTS_SHOWN = 3


class Proof(NamedTuple):
    """One claim that was put to the test."""

    topic: str
    fault: str = ""  # empty if it held


class Finding(NamedTuple):
    """How all the checks of one topic came out."""

    title: str
    checks: int
    faults: Sequence[str]
    remarks: Sequence[str] = ()

    def __str__(self) -> str:
        verdict = "FAILED" if self.faults else "ok"
        tally = f"{self.checks - len(self.faults)} of {self.checks}"
        details = [*list(dict.fromkeys(self.faults))[:FAULTS_SHOWN], *self.remarks]
        return "\n        ".join([f"{verdict:8}{self.title}: {tally}", *details])


def tallied(checks: Iterable[Proof], titles: Mapping[str, str]) -> Iterator[Finding]:
    """A finding for each title. One that nothing was checked for has not been shown to hold."""
    results: dict[str, list[str]] = {topic: [] for topic in titles}
    for check in checks:
        results[check.topic].append(check.fault)
    for topic, faults in results.items():
        faults = faults or ["nothing was checked"]
        yield Finding(titles[topic], len(faults), list(filter(None, faults)))
