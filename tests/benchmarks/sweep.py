"""Runs the parallel workloads with several numbers of threads, and draws each runtime's speed-up."""

import argparse
import math
import os
import subprocess
import sys
from html import escape
from pathlib import Path

from report import read

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build" / "benchmarks"
WORKLOADS = [
    "tree",
    "queens",
    "recursive fork-join",
    "small loop",
    "medium loop",
    "uneven loop",
    "reduce",
    "scan",
    "sort",
]
COLOURS = {"ex": "#2f7ab9", "oneTBB": "#d1603d", "OpenMP": "#4a9a56"}
MOST_THREADS = 1024
PANEL_WIDTH, PANEL_HEIGHT, COLUMNS, HEADING = 240, 190, 3, 56

Times = dict[str, dict[str, float]]  # nanoseconds, by workload and runtime
Curves = dict[str, list[float]]  # for each runtime, its speed-up at each number of threads


def thread_count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= MOST_THREADS:
        raise argparse.ArgumentTypeError(f"expected a number from 1 to {MOST_THREADS}, and not {text!r}")
    return int(text)


def measure(program: Path, threads: int) -> Times:
    results = BUILD / f"sweep-{threads}.json"
    with results.open("w", encoding="utf-8") as output:
        subprocess.run(
            [
                program,
                f"--threads={threads}",
                f"--benchmark_filter=^({'|'.join(WORKLOADS)})/",
                "--benchmark_min_time=0.1",
                "--benchmark_repetitions=5",
                "--benchmark_enable_random_interleaving",
                "--benchmark_format=json",
            ],
            stdout=output,
            check=True,
        )
    times: Times = read(results)
    return times


def speed_ups(runs: list[Times], workload: str) -> Curves:
    """All are measured against the best time on one thread, so that a slow start is no advantage."""
    base = min(runs[0][workload].values())
    return {runtime: [base / run[workload][runtime] for run in runs] for runtime in runs[0][workload]}


def panel(workload: str, counts: list[int], curves: Curves) -> str:
    left, right, top, bottom = 36, PANEL_WIDTH - 16, 24, PANEL_HEIGHT - 34
    highest = math.ceil(max(max(curve) for curve in curves.values()))

    def x(threads: int) -> float:
        return left + (right - left) * math.log2(threads) / max(1, math.log2(counts[-1]))

    def y(speed_up: float) -> float:
        return bottom - (bottom - top) * speed_up / highest

    parts = [f'<text x="{left}" y="14" font-weight="bold">{escape(workload)}</text>']
    for level in range(0, highest + 1, math.ceil(highest / 5)):
        parts.append(f'<path d="M{left} {y(level):.0f}H{right}" stroke="#ddd"/>')
        parts.append(f'<text x="{left - 8}" y="{y(level) + 4:.0f}" text-anchor="end">{level}</text>')
    parts += [f'<text x="{x(each):.0f}" y="{bottom + 16}" text-anchor="middle">{each}</text>' for each in counts]
    for runtime, curve in reversed(curves.items()):
        points = " ".join(f"{x(threads):.0f},{y(value):.0f}" for threads, value in zip(counts, curve, strict=True))
        parts.append(f'<polyline points="{points}" fill="none" stroke="{COLOURS[runtime]}" stroke-width="2"/>')
    return "\n".join(parts)


def chart(counts: list[int], results: dict[str, Curves], cores: int) -> str:
    height = HEADING + PANEL_HEIGHT * math.ceil(len(results) / COLUMNS)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{PANEL_WIDTH * COLUMNS}" height="{height}" '
        'font-family="sans-serif" font-size="13" fill="#222">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<text x="12" y="22" font-size="15">Speed-up (upwards) by number of threads, on {cores} cores</text>',
    ]
    for index, (runtime, colour) in enumerate(COLOURS.items()):
        if any(runtime in curves for curves in results.values()):
            parts.append(f'<text x="{12 + 100 * index}" y="42" fill="{colour}" font-weight="bold">— {runtime}</text>')
    for index, (workload, curves) in enumerate(results.items()):
        row, column = divmod(index, COLUMNS)
        parts.append(f'<g transform="translate({PANEL_WIDTH * column} {HEADING + PANEL_HEIGHT * row})">')
        parts += [panel(workload, counts, curves), "</g>"]
    return "\n".join([*parts, "</svg>\n"])


def table(counts: list[int], results: dict[str, Curves]) -> str:
    lines = [f"| Workload | Runtime | {' | '.join(map(str, counts))} |", "|---|---|" + "--:|" * len(counts)]
    for workload, curves in results.items():
        for runtime, curve in curves.items():
            lines.append(f"| {workload} | {runtime} | {' | '.join(f'{value:.2f}' for value in curve)} |")
    return "\n".join(lines)


def main() -> None:
    cores = os.cpu_count() or 1
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("threads", nargs="*", type=thread_count, help="by default, powers of two up to the cores")
    wanted: list[int] = parser.parse_args().threads
    counts = sorted({1, *(wanted or [cores, *(2**power for power in range(cores.bit_length()))])})

    configure = ["cmake", "-S", str(ROOT), "-B", str(BUILD), "-DCMAKE_BUILD_TYPE=Release", "-DEX_BUILD_BENCHMARKS=ON"]
    build = ["cmake", "--build", str(BUILD), "--target", "benchmarks", "--parallel", str(cores)]
    try:
        subprocess.run(configure, stdout=subprocess.DEVNULL, check=True)
        subprocess.run(build, stdout=sys.stderr, check=True)
        runs = [measure(BUILD / "tests" / "benchmarks" / "benchmarks", threads) for threads in counts]
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
    results = {workload: speed_ups(runs, workload) for workload in WORKLOADS}
    print(table(counts, results))
    (BUILD / "speed-up.svg").write_text(chart(counts, results, cores), encoding="utf-8")


if __name__ == "__main__":
    main()
