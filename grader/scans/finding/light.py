"""Evening out the light on a page, and telling whether anything is on it."""

import cv2
import numpy as np

from backprop_kit.grader.scans.finding.pages import Grey

_WIDEST_INK = 36  # points; a dark patch that is wider in both directions is a shadow,
_DEEPEST_SHADOW = 0.3  # unless it has less than this share of the paper's usual light
_INK = 205  # lighter than this is the other side showing through
_LEAST_WRITING, _MOST_STREAKS = 25, 4000  # their lengths added up, in points


def resized(image: Grey, factor: float) -> Grey:
    # Halving is several times as fast as shrinking by any other factor.
    while factor <= 0.5 and min(image.shape) > 1:
        image = np.asarray(cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        factor *= 2
    height, width = (max(round(side * factor), 1) for side in image.shape)
    return image if factor == 1 else np.asarray(cv2.resize(image, (width, height)))


def evened(image: Grey, scale: float) -> Grey:
    """Each pixel as a share of the light on the paper around it. `scale` is pixels to a point."""
    factor = 0.25 if scale > 2 else 0.5 if scale > 1 else 1
    small = resized(image, factor)
    reach = round(_WIDEST_INK * scale * factor) | 1
    paper = cv2.morphologyEx(
        cv2.medianBlur(small, 3), cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8)
    )
    paper = np.maximum(paper, max(round(_DEEPEST_SHADOW * float(np.median(paper[::8, ::8]))), 1))
    return np.asarray(cv2.divide(image, cv2.resize(paper, image.shape[::-1]), scale=255))


def is_blank(picture: Grey) -> bool:
    """Whether a scanned sheet has only dust, streaks, holes, a staple and its own edges on it."""
    scale = 1.4
    page = evened(resized(picture, scale * 842 / max(picture.shape)), scale)
    edge, corner = round(22 * scale), round(55 * scale)
    ink = (page[edge:-edge, edge:-edge] < _INK).astype(np.uint8)
    if not ink.size:
        return False
    for turns in range(4):
        np.rot90(ink, turns)[:corner, :corner] = 0
    *_, width, height, area = cv2.connectedComponentsWithStats(ink)[2][1:].T
    shorter, longer = np.sort([width, height], axis=0) / scale
    is_streak = (shorter < 3) | (longer > 20 * shorter)
    is_hole = (area > 0.6 * width * height) & (longer < 25)
    is_ruled = longer[is_streak].sum() > _MOST_STREAKS
    return not is_ruled and bool(longer[~is_streak & ~is_hole].sum() < _LEAST_WRITING)
