from classroom import grade, issue, put, scores

from backprop_kit.grader.demo.students import program

NUMPY = "import numpy as np\n"
STUBS = "def activation(f, u):\n    return u\n"


def halves():
    basics, cut, rest = program(5).partition("def forward")
    return basics, cut + rest


def test_modules_and_split_functions_are_one_attempt(kit):
    basics, rest = halves()
    whole = program(5)
    files = {
        "module/basics.py": basics,
        "module/main.py": f"{NUMPY}from basics import *\n{rest}",
        "package/utils/__init__.py": "from .acts import *\n",
        "package/utils/acts.py": basics,
        "package/main.py": f"{NUMPY}from utils import *\n{rest}",
        "driver/net.py": whole,
        "driver/test_net.py": "import net\n",
        "apart/first.py": NUMPY
        + "def loss(Y, D):\n    return np.sum((D - Y) ** 2) / (2 * len(Y))\n",
        "apart/second.py": whole.replace("def loss(", "def cost("),
        "scratch/net.py": whole,
        "scratch/notes.py": STUBS,
        "versions/v1/basics.py": NUMPY + STUBS,
        "versions/v1/main.py": f"{NUMPY}from basics import *\n{rest}",
        "versions/v2/basics.py": basics,
        "versions/v2/main.py": f"{NUMPY}from basics import *\n{rest}",
    }
    put(files, "in")
    students = {path.partition("/")[0] for path in files}
    assert scores(grade(kit, key="code-backprop")) == dict.fromkeys(students, "12")


def test_a_module_is_found_under_the_name_that_the_lms_changed(kit):
    basics, rest = halves()
    main = f"{NUMPY}from basics import *\n{rest}"
    files = {
        "onesim_11_501_basics.py": NUMPY + STUBS,
        "onesim_11_502_main.py": main,
        "onesim_11_509_basics-1.py": basics,
        "Sim Two_72_assignsubmission_file_basics.py": basics,
        "Sim Two_72_assignsubmission_file_main.py": main,
    }
    issue(kit, "student,name\ns1,Sim One\ns2,Sim Two\n", "code-backprop")
    put(files, "in")
    assert scores(grade(kit)) == {"s1": "12", "s2": "12"}


def test_a_better_function_in_another_file_is_for_a_person_to_weigh(kit):
    put({"ann/net.py": program(5) + STUBS, "ann/mended.py": halves()[0]}, "in")
    row = grade(kit, key="code-backprop")["ann"]
    assert (row["status"], "both define activation" in row["reason"]) == ("needs-review", True)
