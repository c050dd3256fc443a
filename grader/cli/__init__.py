"""The command line. Each command is the function of that name in the module of that name."""

import atexit
import gc
import io
import sys
from importlib import import_module
from typing import Any

import click

from backprop_kit.grader.core.errors import KitError

COMMANDS = ["demo", "list", "generate", "solve", "check", "new", "issue", "grade"]
COMMANDS += ["review", "export", "practice", "verify"]


class Refusal(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"{__name__}.{cmd_name}")
        commands = (item for item in vars(module).values() if isinstance(item, click.Command))
        return next(command for command in commands if command.name == cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KitError as error:
            raise Refusal(str(error)) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise Refusal(where + (error.strerror or str(error))) from None


@click.group(cls=Commands)
@click.version_option(package_name="backprop-kit")
def main() -> None:
    """Set, mark and grade exercises on the perceptron, recall and backpropagation."""
    gc.set_threshold(50_000)  # nearly all that a command makes is kept, or is in no cycle
    atexit.register(gc.freeze)  # or Python spends up to 0.1 s on a last search for cycles
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
