"""What has been graded so far, kept in SQLite so that a run can die at any moment."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.grading.code_marks import CodeRuns
from backprop_kit.grader.course.grading.outcome import Outcome

FORMAT = 1
FILE_NAME = "results.db"
SECONDS_BETWEEN_COMMITS = 0.25
TABLES = """
CREATE TABLE IF NOT EXISTS work (student TEXT PRIMARY KEY, digest TEXT, outcome);
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE IF NOT EXISTS code (student TEXT PRIMARY KEY, terms TEXT, runs);
"""

_read = msgspec.json.Decoder(Outcome).decode


class Store:
    """Each student's outcome, under a digest of all that it was worked out from."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self._committed = time.monotonic()

    def __getitem__(self, student: str) -> Outcome:
        row = self._db.execute("SELECT outcome FROM work WHERE student = ?", [student]).fetchone()
        return _read(row[0])

    def digests(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT student, digest FROM work"))

    def put(self, outcome: Outcome, digest: str) -> None:
        row = outcome.student, digest, msgspec.json.encode(outcome)
        self._db.execute("REPLACE INTO work VALUES (?, ?, ?)", row)
        if time.monotonic() - self._committed > SECONDS_BETWEEN_COMMITS:
            self.commit()

    def code_runs(self, student: str, terms: str | None = None) -> CodeRuns | None:
        """None unless the student was graded under the digest `terms`, if that is given."""
        query = "SELECT terms, runs FROM code WHERE student = ?"
        row = self._db.execute(query, [student]).fetchone()
        if not row or terms not in (None, row[0]):
            return None
        return msgspec.json.decode(row[1], type=CodeRuns)

    def put_code_runs(self, student: str, terms: str, runs: CodeRuns) -> None:
        row = student, terms, msgspec.json.encode(runs)
        self._db.execute("REPLACE INTO code VALUES (?, ?, ?)", row)

    def drop(self, student: str) -> None:
        self._db.execute("DELETE FROM work WHERE student = ?", [student])
        self._db.execute("REPLACE INTO facts VALUES (?, 'yes')", [f"dropped {student}"])

    def has_known(self, student: str) -> bool:
        """Whether this or an earlier run had the student."""
        row = self._db.execute("SELECT 1 FROM work WHERE student = ?", [student]).fetchone()
        return bool(row or self.fact(f"dropped {student}"))

    def fact(self, name: str) -> str:
        row = self._db.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        return str(row[0]) if row else ""

    def note(self, name: str, value: str) -> None:
        """It lasts from the next commit. Each commit waits for the disk, so notes share one."""
        self._db.execute("REPLACE INTO facts VALUES (?, ?)", [name, value])

    def commit(self) -> None:
        self._db.commit()
        self._committed = time.monotonic()


@contextmanager
def opened(results: Path) -> Iterator[Store]:
    path = results / FILE_NAME
    try:
        with closing(sqlite3.connect(path)) as db:
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version not in (0, FORMAT):
                raise KitError(f"{path}: format {version} is not known here; upgrade backprop-kit")
            db.executescript(f"BEGIN; {TABLES}")
            if not version:  # else nothing is written, so a reader need not wait for a run
                db.execute(f"PRAGMA user_version = {FORMAT}")
            db.commit()
            try:
                yield Store(db)
            finally:  # each row is whole, so what an interrupted run has done is worth keeping
                db.commit()
    except sqlite3.OperationalError as error:
        raise KitError(
            f"{path}: {error}. Earlier results are kept: mend this and run again."
        ) from None
    except sqlite3.DatabaseError as error:
        raise KitError(
            f"{path}: {error}. Delete it, and the work kept here will be graded afresh."
        ) from None
