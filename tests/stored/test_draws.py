"""An nbgrader course keeps only a seed. draws.json has the variants' codes as ca92b92 drew them."""

import json
from pathlib import Path

import pytest

from backprop_kit.grader.exercises.catalogue import draw

RELEASED = json.loads(Path(__file__).with_name("draws.json").read_bytes())


@pytest.mark.parametrize("row", RELEASED, ids=lambda row: f"{row['kind']} {row['options']}")
def test_a_seed_draws_the_variant_that_it_always_did(row):
    codes = row["codes"].split()
    assert [draw(row["kind"], seed, row["options"]).code for seed in range(len(codes))] == codes
