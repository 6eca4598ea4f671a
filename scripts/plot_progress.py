"""Plot the score, both dual bounds and their gaps of a run against time, as two SVG files.

python -m scripts.plot_progress RUN_DIRECTORY PREFIX
"""

import sys
from pathlib import Path

from distbn.formats.report.chart import render_progress_charts
from distbn.storage.status_reader import read_run_status


def main() -> None:
    run_directory, prefix = sys.argv[1:]
    history = read_run_status(Path(run_directory)).history
    for name, svg in zip(("levels", "gap"), render_progress_charts(history), strict=True):
        Path(f"{prefix}-{name}.svg").write_text(svg)


if __name__ == "__main__":
    main()
