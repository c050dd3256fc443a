from backprop_kit.grader.scans.crops import CLOSE, around
from backprop_kit.grader.scans.finding.pages import SCALE, crop
from backprop_kit.grader.scans.finding.simulated import printed


def test_a_close_crop_cuts_through_no_printed_name(sat):
    pages = list(printed(sat.pdf, 72 * SCALE))
    for box in (box for box in sat.printing.boxes if not box.option):
        shown = crop(pages[box.page - 1], around([box], CLOSE, sat.printing))
        assert shown[[0, -1]].min() > 200, box.name
