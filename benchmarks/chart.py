"""Draws the host cost of a launch: `python -m benchmarks.chart FIGURES.json > chart.svg`."""

import html
import json
import sys
from pathlib import Path

BARS = {
    "driver": "cuLaunchKernel in a C loop",
    "ox prepared": "ox: prepared launch",
    "ox": "ox: SIMT launch",
    "ox Tile": "ox: Tile launch",
    "ox, two streams": "ox: two streams",
    "ox, CuPy arrays": "ox: CuPy arrays",
    "ox, PyTorch tensors": "ox: PyTorch tensors",
    "cuda.core": "cuda.core, bare pointers",
    "CuPy": "CuPy RawKernel",
    "CuPy, two streams": "CuPy, two streams with events",
    "ct.launch": "cuTile ct.launch",
    "torch.add": "torch.add(out=)",
}
LABELS, PLOT, ROW, TOP = 220, 380, 24, 40


def chart(device: str, times: dict[str, float]) -> str:
    names = sorted(BARS.keys() & times.keys(), key=times.__getitem__)
    scale, width, height = PLOT / times[names[-1]], LABELS + PLOT + 60, TOP + ROW * len(names) + 10
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="22" font-weight="bold">'
        f"Host microseconds per launch, on {html.escape(device)}</text>",
    ]
    for row, name in enumerate(names):
        y, length = TOP + ROW * row, times[name] * scale
        colour = "#c2410c" if name.startswith("ox") else "#94a3b8"
        parts += [
            f'<text x="{LABELS - 8}" y="{y + 14}" text-anchor="end">{BARS[name]}</text>',
            f'<rect x="{LABELS}" y="{y}" width="{length:.0f}" height="18" fill="{colour}"/>',
            f'<text x="{LABELS + length + 6:.0f}" y="{y + 14}">{times[name]:.2f}</text>',
        ]
    return "\n".join([*parts, "</svg>"])


if __name__ == "__main__":
    run = json.loads(Path(sys.argv[1]).read_text())
    print(chart(run["device"], run["figures"]["calls"]))
