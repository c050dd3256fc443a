import pytest

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.exercises.catalogue import load_exercise

FILE = """# Πρότυπο
kind = "backprop"
rate = 1
x = [0.35, 0.9]
d = [0.5]
[[layers]]
activation = "sigmoid"
weights = [[0.1, 0.8], [0.4, 0.6]]
[[layers]]
activation = "tanh"
weights = [[0.3, 0.9]]
"""


@pytest.fixture
def load(tmp_path):
    def loaded(text, encoding="utf-8"):
        (tmp_path / "mine.toml").write_bytes(text.encode(encoding))
        return load_exercise(tmp_path / "mine.toml")

    return loaded


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ('kind = "backprop"', "", "kind is missing"),
        ('"backprop"', '"backprob"', "did you mean backprop?"),
        ("rate = 1", "", "rate is missing"),
        ("rate = 1", "rat = 1", "did you mean rate?"),
        ("rate = 1", "rate = 0,5", "`rate = 0,5`"),
        ("rate = 1", "rate = -1", "rate: write a number > 0"),
        ("rate = 1", "rate = nan", "rate: write an ordinary number"),
        ("rate = 1", 'rate = "fast"', "rate: write a number"),
        ("rate = 1", "rate = 1\ndigits = 40", "digits"),
        ("rate = 1", 'rate = 1\nask = ["u1_3"]', "ask: 'u1_3' is not known"),
        ("rate = 1", "rate = 1\nformat = 9", "upgrade"),
        ("[0.35, 0.9]", "[0,35, 0,9]", "layers[1].weights: has 2; give 4"),
        ("[0.35, 0.9]", "[]", "x: the list is empty"),
        ("[0.35, 0.9]", "[[1, 2], [3]]", "d: give a row"),
        ("[0.35, 0.9]", "[" * 5000, "nested too deeply"),
        ("d = [0.5]", "d = [0.5, 1]", "d: has 2; give 1"),
        ('"tanh"', '"than"', "layers[2].activation: 'than' is not known; did you mean tanh?"),
        ('"tanh"', '"step"', "layers[2].activation: step has no useful derivative"),
        ("[[0.3, 0.9]]", "[0.3, 0.9]", "layers[2].weights[1]: write a list"),
        ("[[0.3, 0.9]]", "[]", "layers: give"),
        ("[[0.3, 0.9]]", "[[0.3, 0.9]]\nbias = [1, 2]", "layers[2].bias: has 2; give 1"),
        ("d = [0.5]", 'd = [0.5]\n[convention]\nloss = "cross-entropy"', "convention.loss"),
    ],
)
def test_a_fault_gets_one_line_with_the_file_the_key_and_the_mend(load, old, new, told):
    with pytest.raises(KitError) as error:
        load(FILE.replace(old, new))
    assert "mine.toml" in str(error.value)
    assert told in str(error.value)
    assert "\n" not in str(error.value)


def test_files_as_people_save_them(load):
    clean = load(FILE)
    for encoding in ("utf-8-sig", "utf-16"):
        assert load(FILE.replace("\n", "\r\n"), encoding) == clean
    assert load(FILE.upper()) == clean
    assert load(FILE.replace("[0.5]", '["0,5"]')) == clean
