"""A stand-in for Gradescope's container: the same folders, and the zip's own scripts."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

from backprop_kit.grader.code.sandbox.wasm.compiling import CACHE_VARIABLE, cache_folder


class Autograder:
    def __init__(self, root, archive):
        """The libraries are this environment's, so nothing is fetched. The kit is the zip's."""
        self.root, libraries = root, root.with_name(f"{root.name}-libraries")
        zipfile.ZipFile(archive).extractall(root / "source")
        shutil.copy(root / "source/run_autograder", root)
        libraries.mkdir()
        for entry in Path(sysconfig.get_path("purelib")).iterdir():
            if "backprop_kit" not in entry.name and not entry.name.startswith("pip"):
                (libraries / entry.name).symlink_to(entry)
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        offline = {"PIP_NO_INDEX": "1", "PIP_NO_DEPS": "1", "PIP_NO_COMPILE": "0"}
        self.env = os.environ | offline | {"PATH": path, "PYTHONPATH": str(libraries)}
        self.env[CACHE_VARIABLE] = str(cache_folder().parent)  # or it would be compiled again
        subprocess.run(["bash", root / "source/setup.sh"], env=self.env, check=True)

    def grade(self, files, **user):
        shutil.rmtree(self.root / "submission", ignore_errors=True)
        (self.root / "submission").mkdir()
        for name, data in files.items():
            (self.root / "submission" / name).write_bytes(data)
        (self.root / "submission_metadata.json").write_text(json.dumps({"users": [user]}))
        subprocess.run(["bash", self.root / "run_autograder"], env=self.env, check=True)
        return json.loads((self.root / "results/results.json").read_text("utf-8"))
