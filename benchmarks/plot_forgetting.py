"""Draw the forgetting curves of docs/how-it-works.md, by living through 120 days in a real store.

python benchmarks/plot_forgetting.py    # needs matplotlib
"""

import argparse
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from vividmemory import Config, VividMemory

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "forgetting.svg"
START = datetime(2026, 1, 1, 9, tzinfo=UTC)
DAYS = 120
STEPS_A_DAY = 4
RECALLED_ON = (2, 6, 14, 28, 50, 80)

FLASHBULB = "Flashbulb: importance 9, terrified"
ANCHORED = "Anchored"
RECALLED = f"Recalled {len(RECALLED_ON)} times"
STIRRING = "Excited, never recalled"
PLAIN = "Neutral, never recalled"
CURVES = {
    FLASHBULB: ("#d55e00", {"importance": 9, "emotion": "terrified"}),
    RECALLED: ("#0072b2", {"importance": 7, "emotion": "neutral"}),
    ANCHORED: ("#009e73", {"importance": 7, "emotion": "neutral"}),
    STIRRING: ("#cc79a7", {"importance": 7, "emotion": "excited"}),
    PLAIN: ("#333333", {"importance": 7, "emotion": "neutral"}),
}


def measure(name: str) -> list[tuple[float, float]]:
    """Days and vividness. Each memory has a store to itself, so that none stirs another."""
    day, points = 0.0, []
    with (
        tempfile.TemporaryDirectory() as folder,
        VividMemory(folder, embedder=False, clock=lambda: START + timedelta(day)) as memory,
    ):
        id = memory.remember("Something happened", **CURVES[name][1]).id
        if name == ANCHORED:
            memory.curate.anchor(id)
        for step in range(DAYS * STEPS_A_DAY + 1):
            day = step / STEPS_A_DAY
            points.append((day, memory.reports.strength(id).vividness))
            if name == RECALLED and day in RECALLED_ON:
                memory.reinforce([id])
                points.append((day, memory.reports.strength(id).vividness))
    return points


def draw() -> Figure:
    figure = Figure(figsize=(8, 3.9), layout="constrained")
    axes = figure.subplots()
    for name, (colour, _) in CURVES.items():
        axes.plot(*zip(*measure(name), strict=True), label=name, color=colour, linewidth=1.6)
    hot = Config().vividness.hot_above
    axes.axhline(hot, color="grey", linestyle=":", linewidth=1, zorder=0)
    axes.text(DAYS + 1, hot, "hot\nwarm", color="grey", va="center", linespacing=1.6)
    axes.set(xlim=(0, DAYS), ylim=(-0.01, 1), xlabel="Days since it was stored", ylabel="Vividness")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("picture", type=Path, nargs="?", default=PICTURE, help="an SVG or PNG file")
    # Text stays text, and ids and dates are fixed, so that the file is small and reproducible.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "vividmemory"}):
        draw().savefig(parser.parse_args().picture, metadata={"Date": None})


if __name__ == "__main__":
    main()
