"""Files as students really write and save them."""

import json

import pytest
from code_corpus import PLAIN, edited

from backprop_kit.grader.code.loading.cells import code_cells
from backprop_kit.grader.core.errors import KitError


def notebook(*sources):
    cells = [{"cell_type": "markdown", "source": "# def loss(): no"}]
    cells += [{"cell_type": "code", "source": source, "outputs": []} for source in sources]
    return json.dumps({"cells": cells}).encode()


@pytest.mark.parametrize(
    "litter",
    [
        "%matplotlib inline\n!pip install numpy\npip install scipy\n",
        "from google.colab import files\nfiles.upload()\n",
        "import torch_not_here, os\nfrom missing import *\n",
        "while True:\n    pass\n",
        "import time\ntime.sleep(999)\n",
        "n = int(input())\nexit()\nimport os\nos._exit(0)\n",
        "data = open('missing.csv').read()\n",
        "for i in range(3)\n    print(i)\n",
        "x = [1, 2,\n",
        "s = 'never closed\n",
        "print 'Python 2'\nreturn 5\n",
        "def unused(:\n    pass\n",
        "loss = 0\nfor epoch in range(10**12):\n    loss = epoch\n    deltas = [loss]\n",
        "loss = loss(Y, D)\nforward = forward(layers, X)\n",
        "def slope(f, u):\n    pass\n",
        "import numpy as np\nnp.seterr(all='raise')\n",
        'text = """\ndef loss(Y, D):\n    return 0\n"""\nbroken(\n',
        'text = """\ndef loss(Y, D):\n    return Y + D + 1 + Y * D - Y / D\n"""\n',
        "x = " + "(" * 500 + ")" * 500 + "\n",
    ],
)
def test_litter_above_or_below_costs_nothing(check, checker_of, litter):
    assert check(litter + PLAIN).full
    assert check(PLAIN + litter).full
    assert checker_of("code-backprop").check("a.ipynb", notebook(litter, PLAIN, litter)).full


def test_cells_may_stand_in_any_order(checker_of):
    constants = "TWO = ONE + ONE", "ONE = np.float64(1)"
    pieces = edited(PLAIN, ("(2 * P)", "(TWO * P)")).split("\n\n")[::-1]
    assert checker_of("code-backprop").check("a.ipynb", notebook(*constants, *pieces)).full


@pytest.mark.parametrize("above", ["%%time\n", "%%capture\n", "%timeit 1\n"])
def test_magics_that_run_their_cell(checker_of, above):
    cells = [above + piece for piece in PLAIN.split("\n\n")]
    assert checker_of("code-backprop").check("a.ipynb", notebook(*cells)).full


@pytest.mark.parametrize(
    ("above", "draw"),
    [("import random", "random.random()"), ("from numpy.random import normal", "normal()")],
)
def test_code_that_draws_numbers_gets_the_same_report_each_time(check, above, draw):
    source = f"{above}\n{PLAIN}def loss(Y, D):\n    return {draw}\n"
    assert check(source)["loss"].verdict == "wrong"
    assert check(source) == check(source) == check(source)


def test_pylab_brings_numpy(checker_of):
    cells = "%pylab inline", edited(PLAIN, ("import numpy as np", ""), ("np.tanh", "tanh"))
    assert checker_of("code-backprop").check("a.ipynb", notebook(*cells)).full


def test_the_last_definition_counts(check):
    wrong = "def loss(Y, D):\n    return 1.0\n"
    assert check(wrong + PLAIN).full
    assert check(PLAIN + wrong)["loss"].verdict == "wrong"


def test_what_was_left_out_is_told(checker_of):
    data = notebook(PLAIN, "x = 1; y = 2\nprint(x)", "\nif x\n")
    unrun, skipped = checker_of("code-backprop").check("a.ipynb", data).notes
    assert unrun.endswith(": cell 3, line 1; cell 3, line 2.")
    assert skipped.startswith("Skipped cell 4, line 2: SyntaxError")


def test_a_syntax_error_costs_only_its_function(check):
    report = check(edited(PLAIN, ("(2 * P)", "(2 * P")))
    assert [mark.name for mark in report.marks if not mark.full] == ["loss"]
    assert report["loss"].verdict == "error"
    assert "(2 * P" in report["loss"].detail


def test_a_name_that_failed_to_load_is_explained(check):
    mark = check("import not_here\n" + edited(PLAIN, ("Y.shape[0]", "not_here.rows(Y)")))["loss"]
    assert "No module named 'not_here'" in mark.message


def test_a_misspelt_or_unwritten_function_is_blank(check):
    source = edited(PLAIN, ("def loss", "def los"), ("def train_step", "def unused"))
    report = check(source + "def train_step(*args):\n    ...\n")
    assert (report["loss"].verdict, report["train_step"].verdict) == ("blank", "blank")


@pytest.mark.parametrize("module", ["numpy", "pylab"])
def test_a_star_import_brings_all_that_is_used(check, module):
    source = edited(PLAIN, ("Y.shape[0]", "ma.count(Y[:, 0])"))
    assert check(f"from {module} import *\n{source}").full


def test_installed_libraries_can_be_used(check):
    pytest.importorskip("scipy")
    source = "from scipy.special import expit\n" + edited(
        PLAIN, ("1 / (1 + np.exp(-x))", "expit(x)")
    )
    assert check(source).full
    assert check(source).full  # this time the server has loaded it


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.replace("\n", "\r\n").encode(),
        PLAIN.replace("\n", "\r").encode(),
        PLAIN.replace("    ", "\t").encode(),
        PLAIN.replace("    ", "\xa0" * 4).encode(),
        f"# café\n{PLAIN}".encode("cp1252"),
        f"# Άσκηση\n{PLAIN}".encode("cp1253"),
        f"```python\n{PLAIN}```\n".encode(),
        notebook(PLAIN),
        b"\xef\xbb\xbf" + notebook(PLAIN.splitlines(keepends=True)),
    ],
    ids=range(11),
)
@pytest.mark.parametrize("filename", ["work.py", "WORK.IPYNB"])
def test_every_way_of_saving_gives_the_same_marks(checker_of, filename, data):
    assert checker_of("code-backprop").check(filename, data).full


@pytest.mark.parametrize(
    ("filename", "data", "cause"),
    [
        ("a.py", b"", "empty"),
        ("a.ipynb", b" \n", "empty"),
        ("a.ipynb", notebook(PLAIN)[:200], "not a readable notebook"),
        ("a.ipynb", b'{"cells": 5}', "not a readable notebook"),
        ("a.ipynb", b'{"metadata": ' + b"[" * 100_000, "not a readable notebook"),
        ("a.ipynb", notebook(), "holds no code"),
        ("a.py", b"PK\x03\x04\0\0\0\x81\x8d" * 9 + b"\0", "not a text file"),
        ("a.ipynb", b"<!DOCTYPE html><html>", "web page"),
        ("a.py", b"x = 1\n" * 200_000, "characters of code"),
    ],
    ids=range(9),
)
def test_a_file_that_cannot_be_read_names_the_cause(filename, data, cause):
    with pytest.raises(KitError, match=f"{filename}: .*{cause}"):
        code_cells(filename, data)
