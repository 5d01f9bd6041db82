"""The drawing of a session's tree. A branch goes on in its row, and each later one from there gets a new row."""

from msgspec import Struct

from pi_dogged.projections.tree import Point, Stretch

_STEP, _ROW, _MARGIN = 44, 48, 22
_MOST_STRETCHES = 200


class Dot(Struct, frozen=True):
    point: Point
    x: int
    y: int
    is_current: bool
    is_tip: bool


class TreeView(Struct, frozen=True):
    dots: list[Dot]
    path: str
    width: int
    height: int
    branches: int
    left_out: int


def tree_view(stretches: list[Stretch]) -> TreeView:
    dots, path, y = list[Dot](), "", _MARGIN
    ends: list[Dot] = []  # Of the stretches that lead to this one.
    for stretch in stretches[:_MOST_STRETCHES]:
        y += _ROW if dots and dots[-1].is_tip else 0
        del ends[stretch.depth :]
        x = ends[-1].x + _STEP if ends else _MARGIN
        if not ends:
            path += f"M{x} {y}"
        elif ends[-1].y == y:
            path += f"M{ends[-1].x} {y}"
        else:
            path += f"M{ends[-1].x} {ends[-1].y}V{y - _MARGIN}q0 {_MARGIN} {_MARGIN} {_MARGIN}"
        for place, point in enumerate(stretch.points):
            is_last = point.entry == stretch.last
            dots.append(Dot(point, x + place * _STEP, y, is_last and stretch.is_current, is_last and stretch.is_tip))
        path += f"H{dots[-1].x}"
        ends.append(dots[-1])
    width = max((dot.x for dot in dots), default=0) + _MARGIN
    tips = sum(stretch.is_tip for stretch in stretches)
    return TreeView(dots, path, width, y + _MARGIN + 10, tips, max(0, len(stretches) - _MOST_STRETCHES))
