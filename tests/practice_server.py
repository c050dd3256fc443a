"""`backprop-kit practice` as a real process on a free port."""

import re
import subprocess
import sys
from contextlib import contextmanager
from typing import NamedTuple

COMMAND = [sys.executable, "-c", "from backprop_kit.grader.cli import main; main()"]


class Server(NamedTuple):
    url: str
    checker: str | None
    process: subprocess.Popen


@contextmanager
def running(*options, env=None):
    words = [*COMMAND, "practice", "--port", "0", *options]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env=env) as process:
        try:
            told = "".join(process.stdout.readline() for _ in range(3))
            url, *checker = re.findall(r"http://\S+", told)
            yield Server(url, checker[0] if checker else None, process)
        finally:
            process.terminate()
