"""Every Python block of the manual runs, and every link in it leads somewhere."""

import re
import runpy
import textwrap
from importlib.util import find_spec
from urllib.parse import unquote, urlsplit

import pytest
from programs import ROOT, python

import cuda_oxide_py as ox

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^( *)```(\w*)[^\n]*\n(.*?)^\1```", re.MULTILINE | re.DOTALL)


def program(text, on_gpu):
    """The page's Python blocks as one file, with each line where it is on the page."""
    code = ""
    for block in FENCE.finditer(text):
        body = textwrap.dedent(block[3])
        if block[2] == "python" and (on_gpu or not body.startswith("# Needs a GPU.")):
            code += "\n" * (text.count("\n", 0, block.start(3)) - code.count("\n")) + body
    return code


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in headings}


def broken_links(page):
    prose = re.sub(r"`[^`]*`", "", FENCE.sub("", page.read_text()))
    for link in re.findall(r"\]\(([^)\s]+)\)", prose):
        scheme, _, path, _, anchor = urlsplit(link)
        target = page.parent / unquote(path) if path else page
        if not scheme and (
            not target.exists()
            or (anchor and target.suffix == ".md" and anchor not in anchors(target))
        ):
            yield link


@pytest.mark.parametrize(
    "page", [page for page in PAGES if program(page.read_text(), True)], ids=lambda page: page.name
)
def test_the_python_blocks_of_a_page_run_from_top_to_bottom(page, tmp_path):
    code = program(page.read_text(), ox.backend() == "cuda")
    if not code:
        pytest.skip("needs a real GPU")
    if missing := [it for it in ("torch", "jax") if f"import {it}" in code and not find_spec(it)]:
        pytest.skip(f"needs {missing[0]}")
    script = tmp_path / f"{page.stem}_md.py"  # cuTile reads a kernel's source from its file
    script.write_text(code)
    needs_stand_in = ox.backend() == "sim" and "import cupy" in code
    runner = ("-m", "cuda_oxide_py", "run", "--strict") * needs_stand_in
    python(*runner, script, cwd=tmp_path, XLA_PYTHON_CLIENT_PREALLOCATE="false")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_relative_links_of_a_page_lead_somewhere(page):
    assert not list(broken_links(page))


def test_blocks_keep_their_lines_and_those_for_a_gpu_run_only_there():
    text = "a\n  ```python\n  x = 1\n  ```\n```\nls\n```\n```python\n# Needs a GPU.\ny = 2\n```\n"
    assert program(text, on_gpu=False) == "\n\nx = 1\n"
    assert program(text, on_gpu=True).splitlines()[9] == "y = 2"


def test_a_missing_file_or_heading_is_a_broken_link(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# The `x` type\n[a](a.md#the-x-type) [b](b.md) [c](#gone) `f[0](x)`")
    assert list(broken_links(page)) == ["b.md", "#gone"]


def test_the_api_reference_is_current():
    expected = runpy.run_path(ROOT / "docs/generate_api.py")["reference"]()
    current = (ROOT / "docs/api.md").read_text().splitlines()
    assert current == expected.splitlines(), "run: python docs/generate_api.py"
    assert all(f"`{name}`" in expected for name in ox.__all__ if name[0].isupper())
