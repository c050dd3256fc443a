"""Recognising an nbgrader course, loading its config, and the lines that the kit needs in it."""

import gc
import logging
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from backprop_kit.grader.core.errors import KitError

CONFIG = "nbgrader_config.py"
SLOW_IMPORT = "rfc3987_syntax"  # an optional check of web addresses, which jsonschema would load
KEYS = "backprop-kit"  # beside source/, since all that is inside source/ gets released
MODULE = "backprop_kit.grader.hooks.nbgrader_preprocessor"
STEPS = {  # the kit's step in each of nbgrader's lists of preprocessors
    "Autograde.sanitize_preprocessors": "KitGrade",
    "Autograde.autograde_preprocessors": "KitSkip",
    "GenerateFeedback.preprocessors": "KitFeedback",
}
COMMENT = "# backprop-kit marks its own notebooks, confined; all others go through the usual steps."
OWN_KERNEL = "BACKPROP_KIT_KERNEL"  # set in a kernel where the kit runs an instructor's own cells


def is_course(folder: Path) -> bool:
    """A config is not enough, since it gets run and a student could hand in a file of its name."""
    steps = any((folder / name).is_dir() for name in (KEYS, "source", "submitted"))
    return steps and any((folder / name).is_file() for name in (CONFIG, "gradebook.db"))


def folder_name(assignment: str) -> str:
    """nbgrader puts an assignment's name into globs and into its exchange's file names."""
    return re.sub(r"[^\w.-]", "_", assignment)


def lines_to_add(config: Mapping[str, Any], only: str = "") -> list[str]:
    """The lines that a loaded config lacks. They keep any steps of its own for other notebooks.

    `only` names one of nbgrader's converters, whose lines alone are wanted.
    """
    lines = []
    for setting, step in STEPS.items():
        section, option = setting.split(".")
        own = config.get(section, {}).get(option)
        if f"{MODULE}.{step}" in str(own) or only not in ("", section):
            continue
        if own is not None:
            lines.append(f"c.{step}.usual = c.{setting}")
        lines.append(f'c.{setting} = ["{MODULE}.{step}"]')
    return [COMMENT, "c = get_config()  # noqa: F821", *lines] if lines else []


def asking_for(lines: list[str]) -> str:
    return "\n".join(
        [
            "Without the kit's steps, `nbgrader autograde` would take the kit's marks from a "
            f"kernel, where a student can forge them. Add these lines at the end of {CONFIG}:",
            "",
            *lines,
            "",
        ]
    )


@cache
def _application() -> Any:
    """Loads nbgrader. SLOW_IMPORT would double the time, and the garbage collector add a fifth."""
    skipped = sys.modules.setdefault(SLOW_IMPORT, None) is None  # type: ignore[arg-type]
    gc.disable()
    try:
        from nbgrader.apps.autogradeapp import AutogradeApp
    except ImportError:
        raise KitError(
            'This needs nbgrader; in the kit\'s clone: pip install ".[nbgrader]"'
        ) from None
    finally:
        gc.freeze()
        gc.enable()
        if skipped:
            del sys.modules[SLOW_IMPORT]
    return AutogradeApp


@contextmanager
def configured(course: Path) -> Iterator[Any]:
    """The application behind `nbgrader autograde`, working in the course's folder."""
    application = _application()
    from traitlets.config.loader import PyFileConfigLoader

    path, hook = list(sys.path), sys.excepthook
    with chdir(course):
        try:
            app = application(log_level=logging.CRITICAL)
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
