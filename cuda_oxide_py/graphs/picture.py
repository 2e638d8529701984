"""A graph as a picture: each node one column to the right of the latest that it needs."""

import itertools

from ..support import svg
from ..support.tables import short_site
from .node import GraphNode

_HEIGHT, _ROW, _GAP, _EDGE = 24, 34, 40, 4
_MOST_NODES = 2000


def _cells(nodes: list[GraphNode]) -> list[tuple[int, int]]:
    """The column and row of each node. A chain keeps its row."""
    cells: list[tuple[int, int]] = []
    taken: set[tuple[int, int]] = set()
    for node in nodes:
        column = max((cells[need][0] + 1 for need in node.needs), default=0)
        first = min((cells[need][1] for need in node.needs), default=0)
        row = next(row for row in itertools.count(first) if (column, row) not in taken)
        cells.append((column, row))
        taken.add((column, row))
    return cells


def draw(heading: str, nodes: list[GraphNode]) -> str:
    if len(nodes) > _MOST_NODES:
        nodes = nodes[:_MOST_NODES]
        heading += f". The first {_MOST_NODES:,} are drawn"
    if not nodes:
        return svg.caption(heading)
    labels = [svg.shortened(f"{node.index} {node.name}", 24) for node in nodes]
    width = max(map(len, labels)) * svg.CHARACTER + 14
    corners = [(_EDGE + col * (width + _GAP), _EDGE + row * _ROW) for col, row in _cells(nodes)]
    colours = svg.colours(node.name for node in nodes)
    shapes = []
    for node, label, (x, y) in zip(nodes, labels, corners, strict=True):
        for need in node.needs:
            start = corners[need][0] + width, corners[need][1] + _HEIGHT / 2
            shapes.append(svg.arrow(start, (x, y + _HEIGHT / 2), f"{node.index} needs {need}", 0.6))
        tip = f"{node.name}\n{node.kind} at {short_site(node.site)}"
        shapes.append(svg.box(x, y, width, _HEIGHT, colours[node.name], tip, 0.25))
        shapes.append(svg.text(x + width / 2, y + 16, label, "middle"))
    right, bottom = (max(side) + _EDGE for side in zip(*corners, strict=True))
    picture = svg.picture(right + width, bottom + _HEIGHT, heading, shapes)
    return f"<div>{svg.caption(heading)}{svg.scrolling(picture)}</div>"
