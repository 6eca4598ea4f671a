"""The fallback layout, used if Graphviz cannot be loaded. Points are complex numbers."""

import math
from collections.abc import Sequence

import numpy as np
import rustworkx
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from distbn.arrays import Ints

type _Points = NDArray[np.complex128]

_CELLS_PER_BOX = 2
# Candidate perpendicular offsets of an edge's midpoint, in points, in order of preference.
_CURVE_OFFSETS = np.array([6, -6, 16, -16, 28, -28, 40, -40])
_CLEARANCE = 4
_ARROWHEAD_LENGTH = 9


def compute_grid_centres(
    box_count: int, pairs: Sequence[tuple[int, int]], cell_size: complex
) -> list[complex]:
    """Assign each box a distinct grid cell near its position in a spring layout of `pairs`."""
    if not box_count:
        return []
    graph: rustworkx.PyGraph[int, None] = rustworkx.PyGraph()
    graph.add_nodes_from(range(box_count))
    graph.add_edges_from_no_data(pairs)
    spring_positions = rustworkx.spring_layout(graph, num_iter=200, seed=0)
    column_count = math.ceil(
        math.sqrt(_CELLS_PER_BOX * box_count * cell_size.imag / cell_size.real)
    )
    row_count = math.ceil(_CELLS_PER_BOX * box_count / column_count)
    # Ranks distribute the boxes evenly, even if isolated nodes have outlying coordinates.
    x_ranks, y_ranks = (
        np.array([spring_positions[box] for box in range(box_count)]).T.argsort().argsort()
        / box_count
    )
    targets = x_ranks * column_count * cell_size.real + 1j * y_ranks * row_count * cell_size.imag
    row, column = np.divmod(np.arange(row_count * column_count), column_count)
    cells = (column + 0.5) * cell_size.real + 1j * (row + 0.5) * cell_size.imag
    assigned_cells = cells[linear_sum_assignment(np.abs(targets[:, None] - cells) ** 2)[1]]
    return (
        assigned_cells
        - complex(assigned_cells.real.min(), assigned_cells.imag.min())
        + cell_size / 2
    ).tolist()


class EdgeRouter:
    """Selects for each edge the curve that intersects the fewest boxes of the grid."""

    def __init__(self, centres: list[complex], sizes: list[complex], cell_size: complex) -> None:
        self._centres, self._sizes, self._cell_size = np.array(centres), np.array(sizes), cell_size
        rows, columns = self._locate_cells(self._centres)
        self._box_by_cell = np.full((rows.max(initial=0) + 1, columns.max(initial=0) + 1), -1)
        self._box_by_cell[rows, columns] = range(len(centres))

    def route_edge(self, tail: int, head: int, is_arrow: bool) -> tuple[list[complex], complex]:
        """Return the four control points of a cubic curve from `tail` to `head`, and its tip."""
        ends = self._centres[[tail, head]]
        span = ends[1] - ends[0]
        control_points = ends.mean() + 2j * _CURVE_OFFSETS * span / abs(span)
        start, tip = (
            _intersect_border(self._centres[b], self._sizes[b], control_points)
            for b in (tail, head)
        )
        t = np.linspace(0, 1, 8 + min(int(abs(span)) // 10, 100))[:, None]
        points = (1 - t) ** 2 * start + 2 * t * (1 - t) * control_points + t**2 * tip
        boxes = self._box_by_cell.take(
            np.ravel_multi_index(self._locate_cells(points), self._box_by_cell.shape, "clip")
        )
        offsets, half_sizes = points - self._centres[boxes], self._sizes[boxes] / 2
        intersects = (
            np.maximum(abs(offsets.real) - half_sizes.real, abs(offsets.imag) - half_sizes.imag)
            < _CLEARANCE
        )
        best = (intersects & (boxes >= 0) & (boxes != tail) & (boxes != head)).sum(axis=0).argmin()
        first, control_point, last = (
            complex(candidates[best]) for candidates in (start, control_points, tip)
        )
        end = last + is_arrow * _ARROWHEAD_LENGTH * (control_point - last) / abs(
            control_point - last
        )
        return [first, (first + 2 * control_point) / 3, (end + 2 * control_point) / 3, end], last

    def _locate_cells(self, points: _Points) -> tuple[Ints, Ints]:
        rows, columns = points.imag // self._cell_size.imag, points.real // self._cell_size.real
        return rows.astype(np.int64), columns.astype(np.int64)


def _intersect_border(centre: complex, size: complex, targets: _Points) -> _Points:
    direction = targets - centre
    return centre + direction / (
        2 * np.maximum(abs(direction.real) / size.real, abs(direction.imag) / size.imag)
    )
