from datetime import UTC, datetime

import pytest

from backprop_kit.grader.course.collecting.timestamps import read_times

JANUARY, FEBRUARY = datetime(2027, 1, 2, 18), datetime(2027, 2, 1, 18)


@pytest.mark.parametrize(
    "stamp",
    [
        "2027-01-02T18:00:00",
        "Σάββατο, 2 Ιανουαρίου 2027, 6:00 μμ",
        "суббота, 2 января 2027, 18:00",
        "2027/01/02 6:00:00 PM (local)",
        "2027/01/02 6:00:00 p.m.",
        "2027/01/02 6:00:00 p.\N{NO-BREAK SPACE}m.",
        "02.01.2027 18:00",
        "2 January 2027, 6:00 PM",
        "Saturday, Jan 2, 2027 18:00",
        "02-Jan-27 18:00",
        "46389.75",
    ],
)
def test_a_time_in_any_spelling_beside_rows_that_have_none(stamp):
    assert [sent.times for sent in read_times([stamp, "", "Total"])] == [(JANUARY,), (), ()]


def test_day_and_month_are_told_by_the_other_rows_or_not_at_all():
    assert read_times(["1/2/27 18:00", "1/13/27 9:00"])[0].times == (JANUARY,)
    assert read_times(["1/2/27 18:00", "13/2/27 9:00"])[0].times == (FEBRUARY,)
    first, second = read_times(["1/2/2027 18:00", "1/2/2027 19:00"])
    assert (set(first.times), first.order < second.order) == ({JANUARY, FEBRUARY}, True)


@pytest.mark.parametrize(
    "stamp",
    [
        "2027/01/02 8:00:00 PM GMT+2",
        "2027/01/02 1:00:00 PM EST",
        "2027/01/03 3:00:00 AM JST",
        "2027-01-02T18:00:00.000Z",
        "2027-01-02 14:30:00 -03:30",
        "2027/01/02 8:00:00 μ.μ. EET",
    ],
)
def test_a_time_keeps_its_zone_and_its_order_beside_one_that_has_none(stamp):
    zoned, later = read_times([stamp, "2027-01-03 09:00"])
    assert zoned.times == (JANUARY.replace(tzinfo=UTC),)
    assert zoned.order < later.order
