from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backprop_kit.grader.core.numbers import read_number, spell

SPELLINGS = {
    "0,68": "0.68",
    ".68": "0.68",
    "−0.04": "-0.04",
    "– 0,04": "-0.04",
    "－0.04": "-0.04",
    "+3.": "3",
    "2.4e-3": "0.0024",
    "2,4E-03": "0.0024",
    "2.4*10^-3": "0.0024",
    "2.4 * 10 ** -3": "0.0024",
    "2.4·10^(-3)": "0.0024",
    "2.4×10⁻³": "0.0024",
    "2,406x10-3": "0.002406",
    "2,406х10−3": "0.002406",
    "-10^-3": "-0.001",
    "3/4": "0.75",
    "-3 / 4": "-0.75",
    "½": "0.5",
    "1,234": "1.234",
    '"0,5"': "0.5",
    "(-0.5)": "-0.5",
}


@pytest.mark.parametrize(("text", "value"), SPELLINGS.items())
def test_spellings(text, value):
    assert read_number(text).value == Fraction(value)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "-",
        "nan",
        "inf",
        "1/0",
        "1,234.5",
        "0.6 8",
        "2x103",
        "1e999",
        "1+1",
        "9" * 500,
        "1½",
        "2²",
    ],
)
def test_what_is_not_one_number(text):
    assert read_number(text) is None


@given(st.decimals(-1000, 1000, places=6), st.sampled_from(".,"), st.sampled_from("-−–"))
def test_decimals_read_as_the_decimal_module_reads_them(number, point, minus):
    for text in (f"{number:f}", f"{number:e}", f"{number:e}".replace("e", "×10^")):
        reading = read_number(text.replace(".", point).replace("-", minus))
        assert reading.value == Fraction(number)
    assert read_number(f"{number:f}").decimals == 6
    assert Decimal(spell(Fraction(number))) == number


@given(st.text() | st.text("0123456789.,-+e×x*^/()⁻³ "))
def test_any_text_is_read_or_refused(text):
    reading = read_number(text)
    assert reading is None or isinstance(reading.value, Fraction)
