"""Where a sheet lies in a picture: a plane seen in perspective, and the paper's bends upon it."""

import math

import cv2
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from backprop_kit.grader.scans.finding.pages import Grey

Points = NDArray[np.float64]  # a row of x and y for each

# In points.
_BEND_LENGTH, _USUAL_BEND = 150, 4.0
_LEAST_FOR_PERSPECTIVE = 40  # the spread of the points, in the direction in which it is least
_CELL = 12.8  # the surface is worked out at this spacing, and is flat in between


class Surface(Struct, frozen=True, eq=False):
    plane: Points  # a 3 × 3 matrix, from points on the paper to pixels
    anchors: Points  # on the paper,
    pulls: Points  # and how each bends the paper around it

    def place(self, points: Points) -> Points:
        """The pixels at which these points of the paper are."""
        return _projected(points + _nearness(points, self.anchors) @ self.pulls, self.plane)

    def straightened(self, picture: Grey, zoom: float, size: tuple[int, int], scale: float) -> Grey:
        """The paper in `size` pixels, `scale` to a point, from the picture resized by `zoom`."""
        cell = round(_CELL * scale)
        # One cell more on each side, since resizing repeats the outermost values.
        columns, rows = (math.ceil(side / cell) + 2 for side in size)
        xs, ys = ((np.arange(count) - 0.5) * cell / scale for count in (columns, rows))
        centres = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
        places = (self.place(centres) * zoom - 0.5).reshape(rows, columns, 2).astype(np.float32)
        x, y = (
            cv2.resize(places[..., n], None, fx=cell, fy=cell)[cell:, cell:][: size[1], : size[0]]
            for n in (0, 1)
        )
        return np.asarray(cv2.remap(picture, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE))


def fitted(paper: Points, pixels: Points, precision: float, sure: int) -> Surface:
    """The smooth surface that takes `paper` to `pixels`, each known to `precision` points.

    A pair that its neighbours contradict is left out, unless it is among the first `sure`.
    """
    while True:
        plane = _plane(paper, pixels)
        bends = _projected(pixels, np.linalg.pinv(plane).astype(float)) - paper
        # A Gaussian process, whose inverse also tells how far each point is from the others' guess.
        noise = (precision / _USUAL_BEND) ** 2 * np.eye(len(paper))
        inverse = np.linalg.inv(_nearness(paper, paper) + noise)
        pulls = inverse @ bends
        surprise = np.hypot(*pulls.T) / np.sqrt(inverse.diagonal()) / _USUAL_BEND
        surprise[:sure] = 0
        kept = surprise < max(3, 0.6 * surprise.max())
        if kept.all():
            return Surface(plane, paper, pulls)
        paper, pixels = paper[kept], pixels[kept]


def distances(points: Points, others: Points) -> Points:
    return np.sqrt((points[:, :1] - others[:, 0]) ** 2 + (points[:, 1:] - others[:, 1]) ** 2)


def _plane(paper: Points, pixels: Points) -> Points:
    """Points along one edge tell nothing of the perspective, so then there is taken to be none."""
    if np.linalg.eigvalsh(np.cov(paper.T))[0] > _LEAST_FOR_PERSPECTIVE**2:
        plane = cv2.findHomography(paper, pixels)[0]
        if plane is not None:
            return np.asarray(plane, float)
    affine = np.linalg.lstsq(np.c_[paper, np.ones(len(paper))], pixels, rcond=None)[0]
    return np.vstack([affine.T, [0, 0, 1]])


def _projected(points: Points, plane: Points) -> Points:
    return np.asarray(cv2.perspectiveTransform(points[None], plane)[0], float)


def _nearness(points: Points, others: Points) -> Points:
    return np.exp(-((distances(points, others) / _BEND_LENGTH) ** 2) / 2)
