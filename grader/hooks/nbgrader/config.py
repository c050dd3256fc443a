"""Recognising an nbgrader course, and loading its config as nbgrader's own commands do."""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

from backprop_kit.grader.core.errors import KitError

CONFIG = "nbgrader_config.py"
SLOW = "rfc3987_syntax"
KEYS = "backprop-kit"  # beside source/, since all that is inside source/ gets released


def is_course(folder: Path) -> bool:
    """A config alone won't do: it gets run, and a student could hand in a file of that name."""
    steps = any((folder / name).is_dir() for name in (KEYS, "source", "submitted"))
    return steps and any((folder / name).is_file() for name in (CONFIG, "gradebook.db"))


def folder_name(assignment: str) -> str:
    """nbgrader puts an assignment's name into globs and into its exchange's file names."""
    return re.sub(r"[^\w.-]", "_", assignment)


@contextmanager
def configured(course: Path) -> Iterator[Any]:
    """nbgrader's application, working in the course's folder."""
    # Half of the time that nbgrader takes to load goes on this optional check of web addresses.
    skipped = sys.modules.setdefault(SLOW, None) is None  # type: ignore[arg-type]
    try:
        from nbgrader.apps.baseapp import NbGrader
    except ImportError:
        raise KitError(
            'This needs nbgrader; in the kit\'s clone: pip install ".[nbgrader]"'
        ) from None
    finally:
        if skipped:
            del sys.modules[SLOW]
    from traitlets.config.loader import PyFileConfigLoader

    path, hook = list(sys.path), sys.excepthook
    with chdir(course):
        try:
            app = NbGrader(log_level=logging.CRITICAL)
            try:
                sys.path.insert(0, str(Path.cwd()))
                if Path(CONFIG).exists():  # nbgrader itself would go on with a config that fails
                    PyFileConfigLoader(CONFIG, ".").load_config()
                app.initialize([])
            except (Exception, SystemExit) as error:
                raise KitError(f"{course / CONFIG}: {error!r}") from None
            yield app
        finally:
            sys.path[:], sys.excepthook = path, hook
