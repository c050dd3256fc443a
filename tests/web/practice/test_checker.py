import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from starlette.testclient import TestClient

from backprop_kit.grader.web.practice.app import practice_app
from backprop_kit.grader.web.practice.checker import MENUS, SAMPLE


def visit(query=(), headers=None, key="sesame", peer="127.0.0.1"):
    client = TestClient(practice_app("sesame"), "http://127.0.0.1:8642", client=(peer, 50000))
    return client.get("/checker", params={"key": key, **dict(query)}, headers=headers)


def wrong(response):
    return re.findall(r'<label class="box wrong">.*?name="(\w+)"', response.text, re.DOTALL)


def test_the_sample_shows_the_slides_mistake_and_their_slip():
    response = visit()
    assert wrong(response) == ["delta1_1", "delta1_2", "next_a1_1"]
    assert "updated-weights" in response.text
    assert "true value −0.002654" in re.sub("<[^>]+>", "", response.text)
    assert "the weights just updated”, 22 of 23 hold" in response.text


def test_in_the_slides_own_order_only_the_slip_is_left():
    assert wrong(visit(SAMPLE | {"order": "layerwise"})) == ["next_a1_1"]


def test_a_recall_with_thresholds_needs_no_targets():
    form = {"shape": "2-1", "biases": "threshold", "f1": "step", "x1": "1", "x2": "1"}
    form |= {"old_w1_1_1": "1", "old_w1_1_2": "1", "old_w1_1_0": "1,5", "u1_1": "3.5", "a1_1": "1"}
    response = visit(form)
    assert wrong(response) == ["u1_1"] and "bias-sign" in response.text


def test_other_figures_are_checked_by_name():
    response = visit(SAMPLE | {"others": "J = 0.0362"})
    assert "20 of 24 figures hold" in response.text and "factor-two" in response.text


def test_the_summary_gives_each_true_value_to_the_digits_typed():
    # The slides' output is 0.6902834929 and their second hidden one 0.6637386974.
    others = "J = 0.149780761\ngrad2_1_2 = 0.5555\nslope2_1 = 0"
    table = re.search('id="true-values".*?</table>', visit(SAMPLE | {"others": others}).text, re.S)
    rows = re.findall(r"<code>(\w+)</code></th><td>.*?</td><td>(.*?)</td>", table[0])
    true = {name: re.sub("<[^>]+>", "", value) for name, value in rows}
    y, a = 0.6902834929, 0.6637386974
    assert true["J"] == f"{(y - 0.5) ** 2 / 2:.9f}" and true["slope2_1"] == "0.21"
    assert true["grad2_1_2"] == f"{(y - 0.5) * y * (1 - y) * a:.4f}"
    assert true["delta1_1"] == "−0.002654" and "u1_1" not in true


def test_a_new_shape_keeps_what_was_typed():
    response = visit(SAMPLE | {"shape": "3-2-1", "reshape": ""})
    assert response.status_code == 200
    assert 'name="x3" value=""' in response.text and 'name="x1" value="0,35"' in response.text


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"shape": "2-7-1"}, "each of 1 to 6"),
        ({"shape": "2-2-2-2-2-2"}, "1 to 4 layers"),
        ({"old_w2_1_1": ""}, "Give a number for w₁₁(2)"),
        ({"rate": "-1"}, "rate"),
        ({"x1": "1e99"}, "ordinary number"),
        ({"f1": "step"}, "no useful derivative"),
        ({"loss": "hinge"}, "choose from"),
    ],
)
def test_a_fault_is_named_and_the_form_is_kept(change, words):
    response = visit(SAMPLE | change)
    assert response.status_code == 422 and words in html.unescape(response.text)
    assert 'value="-2,406x10-3"' in response.text


OPTIONS = [option for _, options in MENUS.values() for option in options]
ODD = ["", "0", "1e9", "-1e9", "1e99", '"><i id=x>', "</textarea><i id=x>", "softmax", "relu"]


@settings(max_examples=80)
@given(
    st.dictionaries(
        st.sampled_from([*SAMPLE, *MENUS, "f1", "f2", "others"]), st.sampled_from(OPTIONS + ODD * 3)
    )
)
def test_whatever_is_typed_gets_a_page_and_stays_text(changes):
    response = visit(SAMPLE | changes)
    assert response.status_code in (200, 422) and "<i id=x>" not in response.text


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "course.example"},
        {"host": "127.0.0.1.example"},
        {"host": "[oops"},
        {"x-forwarded-for": "192.0.2.1"},
        {"x-forwarded-proto": "https"},
        {"forwarded": "for=192.0.2.1"},
        {"via": "1.1 proxy"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ],
)
def test_it_is_not_served_through_a_proxy_or_to_another_site(headers):
    assert visit(headers=headers).status_code == 404


def test_it_is_not_served_to_another_machine():
    assert visit(peer="192.0.2.1").status_code == 404


@pytest.mark.parametrize("key", ["", "guess", "κλειδί"])
def test_a_proxy_that_looks_local_still_lacks_the_key(key):
    response = visit(key=key)
    assert response.status_code == 403
    assert "sesame" not in response.text + str(response.headers)


def test_the_home_page_gives_no_key_away():
    client = TestClient(practice_app("sesame"), "http://localhost", client=("127.0.0.1", 1))
    response = client.get("/?key=guess")
    assert "sesame" not in response.text + str(response.headers)
