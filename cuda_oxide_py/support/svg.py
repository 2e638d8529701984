"""The shapes that both pictures are made of. All text is escaped here.

Lines and text take the page's own colour, so a picture suits light and dark themes. There are
no scripts, style sheets or ids, since every output of a notebook shares one page.
"""

import itertools
from collections.abc import Iterable
from html import escape

CHARACTER = 6.7  # the width of one, at the size below
_FONT = "font:11px monospace"
_PALETTE = (
    *("#4c8dd9", "#e8912d", "#4aa564", "#d95f76", "#9673d3", "#2fb0b5", "#b59f2b", "#a0785a"),
    *("#d46fc9", "#7f8c9b", "#8fbf3f", "#c9452e"),
)


def colours(names: Iterable[str]) -> dict[str, str]:
    return dict(zip(dict.fromkeys(names), itertools.cycle(_PALETTE)))


def shortened(words: str, characters: int) -> str:
    return (
        words if len(words) <= characters else words[: characters - 1] + "\N{HORIZONTAL ELLIPSIS}"
    )


def text(x: float, y: float, words: str, anchor: str = "start", opacity: float = 1) -> str:
    return (
        f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="currentColor" '
        f'opacity="{opacity}" pointer-events="none">{escape(words)}</text>'
    )


def rule(x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="currentColor" opacity=".15"/>'


def box(
    x: float, y: float, width: float, height: float, colour: str, tip: str, fill: float = 1
) -> str:
    """With no fill, its outline is dashed."""
    dashes = "" if fill else ' stroke-dasharray="3 2"'
    return (
        f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height}" rx="2" '
        f'fill="{colour}" fill-opacity="{fill}" stroke="{colour}"{dashes}>'
        f"<title>{escape(tip)}</title></rect>"
    )


def arrow(
    start: tuple[float, float],
    end: tuple[float, float],
    tip: str,
    opacity: float = 0.8,
    dashed: bool = False,
) -> str:
    """A curve that leaves `start` and reaches `end` heading right."""
    (x1, y1), (x2, y2) = start, end
    bend, dashes = min(max((x2 - x1) / 2, 18), 60), ' stroke-dasharray="3 3"' * dashed
    return (
        f'<g opacity="{opacity}"><title>{escape(tip)}</title>'
        f'<path d="M{x1:.1f} {y1:.1f}C{x1 + bend:.1f} {y1:.1f} {x2 - 5 - bend:.1f} {y2:.1f} '
        f'{x2 - 5:.1f} {y2:.1f}" fill="none" stroke="currentColor" stroke-width="1.2"{dashes}/>'
        f'<path d="M{x2:.1f} {y2:.1f}l-6 -3v6z" fill="currentColor"/></g>'
    )


def picture(width: float, height: float, label: str, shapes: Iterable[str]) -> str:
    # Notebooks shrink an svg to the page unless told not to.
    return (
        f'<svg width="{width:.0f}" height="{height:.0f}" role="img" aria-label="{escape(label)}" '
        f'style="{_FONT};display:block;flex:none;max-width:none">{"".join(shapes)}</svg>'
    )


def scrolling(content: str) -> str:
    return f'<div style="overflow:auto;max-height:560px">{content}</div>'


def caption(words: str) -> str:
    return f'<div style="margin:4px 0">{escape(words)}</div>'


def legend(colour_of: dict[str, str]) -> str:
    keys = (
        f'<span style="white-space:nowrap;margin-right:12px"><span style="color:{colour}">'
        f"&#9632;</span> {escape(shortened(name, 40))}</span> "
        for name, colour in itertools.islice(colour_of.items(), 2 * len(_PALETTE))
    )
    return f'<div style="{_FONT};margin:4px 0">{"".join(keys)}</div>'
