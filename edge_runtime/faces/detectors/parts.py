"""Divide a picture into parts that are searched one by one. A part is x1, y1, x2, y2 in whole pixels."""

import math

import cv2
import numpy as np

from edge_runtime.arrays import Pixels

Part = tuple[int, int, int, int]

MAX_TILE_SIDE = 640  # Pixels. It bounds the memory that the network takes.
TILE_OVERLAP = 48  # Pixels. A face up to this size lies whole in some tile.

MIN_PAPER_SHARE = 0.5  # Of a page's edge. Prints that were pushed into a scanner's corner cover the rest.
PAPER_TOLERANCE = 14  # Levels. Paper and a scanner's lid vary by less than this.
PRINT_SHARES = (0.02, 0.7)  # Of the page's area. Less is a caption or a speck, and more is the picture itself.
MIN_RECTANGULARITY = 0.9  # The share of its bounding rectangle that a print fills. An oval fills 0.79.


def tiles(width: int, height: int) -> list[Part]:
    """Cover a picture with overlapping tiles, all of one size."""
    return [(left, top, right, bottom) for top, bottom in _spans(height) for left, right in _spans(width)]


def prints(page: Pixels) -> list[Part]:
    """Return the prints on a scanned page: rectangles, which may lie askew, on plain paper. Other photos have none."""
    edge = np.concatenate([page[0], page[-1], page[:, 0], page[:, -1]])
    paper = np.median(edge, axis=0)
    if (np.abs(edge - paper).max(axis=1) <= PAPER_TOLERANCE).mean() < MIN_PAPER_SHARE:
        return []
    covered = cv2.bitwise_not(cv2.inRange(page, paper - PAPER_TOLERANCE, paper + PAPER_TOLERANCE))
    min_area, max_area = np.multiply(PRINT_SHARES, covered.size)
    found = []
    for outline in cv2.findContours(covered, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        hull = cv2.convexHull(outline)  # It closes the gaps where a pale sky meets pale paper.
        area = cv2.contourArea(hull)
        if min_area <= area <= max_area and area >= MIN_RECTANGULARITY * math.prod(cv2.minAreaRect(hull)[1]):
            left, top, width, height = cv2.boundingRect(hull)
            found.append((left, top, left + width, top + height))
    return found


def _spans(length: int) -> list[tuple[int, int]]:
    """Return the start and the end of the fewest tiles that cover one side."""
    count = max(math.ceil((length - TILE_OVERLAP) / (MAX_TILE_SIDE - TILE_OVERLAP)), 1)
    side = math.ceil((length + (count - 1) * TILE_OVERLAP) / count)
    return [(int(start), int(start) + side) for start in np.linspace(0, length - side, count)]
