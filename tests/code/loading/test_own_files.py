"""A submission that is spread over several files."""

import json

import pytest
from code_corpus import PLAIN, edited

from backprop_kit.grader.code.loading import sources
from backprop_kit.grader.code.loading.beside import FilesBeside

ACTS = PLAIN[: PLAIN.index("def forward")]  # sigmoid, activation and slope
REST = "import numpy as np\n" + PLAIN[PLAIN.index("def forward") :]
DOTTED = edited(
    REST, ("acts", "outs"), ("= activation", "= acts.activation"), ("slope", "acts.slope")
)
BOTH = "import activation, slope\n"


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]})


@pytest.fixture
def handed_in(checker_of):
    def handed_in(files):
        """The first file is the main one."""
        data = {name: t if isinstance(t, bytes) else t.encode() for name, t in files.items()}
        return checker_of("code-backprop").check(*next(iter(data.items())), data)

    return handed_in


LAYOUTS = {
    "beside": {"main.py": f"from acts {BOTH}{REST}", "acts.py": ACTS},
    "star": {"main.py": f"from acts import *\n{REST}", "acts.py": ACTS},
    "dotted": {"main.py": f"import math, acts\n{DOTTED}", "acts.py": ACTS},
    "relative": {"main.py": f"from .acts {BOTH}{REST}", "acts.py": ACTS},
    "relative module": {"a/main.py": f"from . import acts\n{DOTTED}", "a/acts.py": ACTS},
    "above": {"v1.2/src/main.py": f"from ..lib.acts {BOTH}{REST}", "v1.2/lib/acts.py": ACTS},
    "zip": {"hw.zip/main.py": f"from utils.acts {BOTH}{REST}", "hw.zip/utils/acts.py": ACTS},
    "sibling": {"p/src/main.py": f"from p.utils.acts {BOTH}{REST}", "p/utils/acts.py": ACTS},
    "package": {
        "main.py": f"from utils import (\n    activation,\n    slope,\n)\n{REST}",
        "utils/__init__.py": "from .acts import *",
        "utils/acts.py": ACTS,
    },
    "empty init": {
        "main.py": f"import utils.acts as acts\n{DOTTED}",
        "utils/__init__.py": "",
        "utils/acts.py": ACTS,
    },
    "path appended": {
        "main.py": f"import sys\nsys.path.append('C:/Users/me/lib')\nfrom acts {BOTH}{REST}",
        "lib/acts.py": ACTS,
    },
    "folder lost": {"main.py": f"from utils.acts {BOTH}{REST}", "acts.py": ACTS},
    "folder lost, module": {"main.py": f"from my.utils import acts\n{DOTTED}", "acts.py": ACTS},
    "nearest": {
        "main.py": f"from acts {BOTH}{REST}",
        "a/acts.py": "def slope(f, u): return u",
        "acts.py": ACTS,
    },
    "only imports": {"main.py": "import mlp\nprint(mlp.loss)", "mlp.py": PLAIN},
    "stubs left in": {
        "main.py": f"from acts import *\ndef slope(f, u):\n    raise NotImplementedError\n{REST}",
        "acts.py": ACTS,
    },
    "replaced": {"main.py": f"def slope(f, u): return u\nfrom acts {BOTH}{REST}", "acts.py": ACTS},
    "littered": {
        "main.py": f"from acts {BOTH}{REST}",
        "acts.py": f"import torch_not_here\n{ACTS}\ninput()\nprint 'x'\nwhile True: pass\n",
    },
    "in a function": {
        "main.py": edited(PLAIN, ("    P = Y.shape[0]", "    import rows\n    P = rows.of(Y)")),
        "rows.py": "def of(Y): return len(Y)",
    },
    "by name": {
        "main.py": "import importlib\nf = getattr(importlib.import_module('rows'), 'of')\n"
        + edited(PLAIN, ("Y.shape[0]", "f(Y)")),
        "rows.py": "of = lambda Y: len(Y)",
    },
    "data": {
        "main.py": "import json\nfrom pathlib import Path\n"
        "TWO = json.loads((Path(__file__).parent / 'data' / 'two.json').read_text())\n"
        + edited(PLAIN, ("(2 * P)", "(TWO * P)")),
        "data/two.json": "2",
    },
    "registered on import": {
        "main.py": "import nn\nnn.setup()\nnn.experiment()\n"
        + edited(PLAIN, ("Y.shape[0]", "nn.TABLE['rows'](Y) * nn.table.ONE")),
        "nn/__init__.py": "from .table import *\nfrom . import entries",
        "nn/table.py": "TABLE = {}\ndef register(name, f): TABLE[name] = f\n"
        "def setup():\n    global ONE\n    ONE = 1\n"
        "def experiment():\n    TABLE.clear()\n    train_step()",
        "nn/entries.py": "from .table import register\nregister('rows', len)",
    },
    "utf-16": {"main.py": f"from acts {BOTH}{REST}", "acts.py": ACTS.encode("utf-16")},
    "run": {"main.ipynb": notebook("%run acts.py", REST), "acts.py": ACTS},
    "run a notebook": {
        "main.ipynb": notebook("%run -i './lib/my acts.ipynb'", REST),
        "lib/my acts.ipynb": notebook(ACTS, "%run main.ipynb"),
    },
    "exported run": {
        "main.py": f"get_ipython().run_line_magic('run', 'acts')\n{REST}",
        "acts.py": ACTS,
    },
    "exec": {"main.py": f"exec(open('acts.py').read())\n{REST}", "acts.py": ACTS},
    "imported notebook": {
        "main.py": f"import import_ipynb\nfrom acts {BOTH}{REST}",
        "acts.ipynb": notebook(ACTS),
    },
    "written": {
        "main.ipynb": notebook(f"%%writefile acts.py\n{ACTS}", "import acts", DOTTED),
        "acts.py": "def slope(f, u): return u",
    },
    "appended": {
        "main.ipynb": notebook(
            f"%%writefile u/mlp.py\n{ACTS}", f"%%writefile -a u/mlp.py\n{REST}", "import u.mlp"
        )
    },
    "only written": {"main.ipynb": notebook(f"%%writefile solution.py\n{PLAIN}")},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_own_files_are_loaded(handed_in, layout):
    report = handed_in(LAYOUTS[layout])
    assert [mark.message for mark in report.marks if mark.verdict != "correct"] == []


@pytest.mark.parametrize("main", [f"from acts {BOTH}{REST}", f"import acts\n{DOTTED}"])
def test_a_mistake_in_a_module_is_named_and_followed_through(handed_in, main):
    acts = edited(ACTS, ("sigmoid(u) * (1 - sigmoid(u))", "u * (1 - u)"))
    report = handed_in({"main.py": main, "acts.py": acts})
    assert report["slope"].mistakes == ("slope-of-net-input",)
    assert (report["deltas"].verdict, report.score) == ("carried", 11)


@pytest.mark.parametrize("wrong", ["np.exp(-y))", "np.exp(-x)"], ids=["raises", "unparsed"])
def test_an_error_is_shown_at_its_own_file_and_line(handed_in, wrong):
    acts = edited(ACTS, ("np.exp(-x))", wrong))
    main = notebook(f"from utils.acts {BOTH}", REST)
    report = handed_in({"hw/main.ipynb": main, "hw/utils/acts.py": acts})
    assert f"utils/acts.py, line 4: return 1 / (1 + {wrong}" in report["activation"].detail
    assert not report.doubt
    written = notebook(f"%%writefile acts.py\n{acts}", f"from acts {BOTH}", REST)
    report = handed_in({"main.ipynb": written})
    assert "cell 1, line 5: return 1" in report["activation"].detail
    assert report["forward"].verdict == "carried"


def test_a_file_that_is_not_imported_earns_nothing(handed_in):
    report = handed_in({"main.py": '"""My solution."""\nx = "solution"', "solution.py": PLAIN})
    assert {mark.verdict for mark in report.marks} == {"blank"}


def test_no_path_leads_out_of_the_scratch_folder():
    others = dict.fromkeys(["../../acts.py", "/etc/acts.py", "C:\\a\\..\\acts.py"], b"x = 1")
    files = sources.gather("main.py", b"import acts", others, "en").files
    assert set(files) == {"main.py", "acts.py", "etc/acts.py", "C/a/acts.py"}


def test_what_is_too_much_to_load_goes_to_a_person(handed_in):
    report = handed_in({"main.py": f"from acts {BOTH}{REST}", "acts.py": ACTS + "#" * 10**6})
    assert "acts, which was handed in but not loaded" in report.doubt
    many = {f"m{n}.py": b"x = 1" for n in range(80)}
    main = "import " + ", ".join(name[:-3] for name in many)
    assert len(sources.gather("a.py", main.encode(), many, "en").files) == sources.MOST_FILES


def test_only_code_is_taken_from_beside_a_file(tmp_path):
    for name in ("a.py", "b.ipynb", "u/c.py", "key.json", ".git/d.py", "v/pyvenv.cfg", "v/e.py"):
        (tmp_path / "hw" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "hw" / name).write_text(name)
    (tmp_path / "private.py").touch()
    (tmp_path / "hw" / "link.py").symlink_to(tmp_path / "private.py")
    assert list(FilesBeside(tmp_path / "hw" / "a.py").values()) == [b"b.ipynb", b"u/c.py"]
