"""Rows of text as a table, for a terminal or a notebook. All text is escaped here."""

import html
import os
import sys

_CELL = "text-align:left;padding:1px 8px"
_LONGEST_UNWRAPPED = 40


def short_site(site: str) -> str:
    """A call site without its folder, or as `In[3]:2` for a notebook's cell."""
    file, colon, line = site.rpartition(":")
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    cell = shell and shell.compile.format_code_name(file)
    return f"{cell[1] if cell else os.path.basename(file)}{colon}{line}"


def text_table(rows: list[tuple[str, ...]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _style(cell: str) -> str:
    """Only a sentence may wrap. It would otherwise push its end out of the page."""
    return _CELL + ";white-space:nowrap" * (len(cell) <= _LONGEST_UNWRAPPED)


def html_table(rows: list[tuple[str, ...]]) -> str:
    """The first row is the header."""
    lines = [
        "".join(f'<{tag} style="{_style(cell)}">{html.escape(cell)}</{tag}>' for cell in row)
        for tag, row in zip(["th"] + ["td"] * len(rows), rows, strict=False)
    ]
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"
