"""report.py RESULTS.json CHART.svg: prints the benchmarks' medians as a Markdown table, and draws them."""

import json
import math
import statistics
import sys
from collections import defaultdict
from html import escape


def read(path):
    """{workload: {runtime: nanoseconds for one unit of work}}, in the order they were registered."""
    with open(path, encoding="utf-8") as file:
        runs = json.load(file)["benchmarks"]
    samples = defaultdict(lambda: defaultdict(list))
    for run in sorted(runs, key=lambda run: run["family_index"]):
        if run.get("error_occurred"):
            sys.exit(f"{run['name']}: {run['error_message']}")
        if run["run_type"] == "iteration":
            workload, runtime = run["name"].split("/")[:2]
            samples[workload][runtime].append(1e9 / run["items_per_second"])
    return {
        workload: {runtime: statistics.median(times) for runtime, times in runtimes.items()}
        for workload, runtimes in samples.items()
    }


def ratio(times):
    """ex's time over the fastest peer's, or None if either is missing."""
    peers = [time for runtime, time in times.items() if runtime != "ex"]
    return times["ex"] / min(peers) if peers and "ex" in times else None


def table(results):
    lines = ["| Workload | ex, ns | Peers, ns | ex ÷ fastest peer |", "|---|--:|---|--:|"]
    for workload, times in results.items():
        own = f"{times['ex']:,.0f}" if "ex" in times else ""
        peers = sorted((time, runtime) for runtime, time in times.items() if runtime != "ex")
        listed = "; ".join(f"{runtime} {time:,.0f}" for time, runtime in peers)
        relative = "" if ratio(times) is None else f"{ratio(times):.2f}"
        lines.append(f"| {workload} | {own} | {listed} | {relative} |")
    return "\n".join(lines)


def chart(results):
    """One bar for each ratio, from 1 on a logarithmic scale: wins to the left, losses to the right."""
    rows = [(workload, ratio(times)) for workload, times in results.items() if ratio(times)]
    level, per_doubling, top, step = 560, 52, 56, 26
    bottom = top + step * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{bottom + 30}" '
        'font-family="sans-serif" font-size="13" fill="#222">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        '<text x="12" y="24" font-size="15">ex’s time ÷ the fastest peer’s (left of 1, ex is faster)</text>',
    ]
    for power in range(-6, 3):
        x = level + per_doubling * power
        label = f"1/{2 ** -power}" if power < 0 else 2**power
        parts.append(f'<path d="M{x} {top - 8}V{bottom}" stroke="{"#222" if power == 0 else "#ddd"}"/>')
        parts.append(f'<text x="{x}" y="{bottom + 18}" text-anchor="middle">{label}</text>')
    for index, (workload, value) in enumerate(rows):
        y = top + step * index
        end = level + per_doubling * max(-6, min(2, math.log2(value)))
        colour, label_x, anchor = ("#2f7ab9", end - 6, "end") if value <= 1 else ("#d1603d", end + 6, "start")
        parts.append(f'<text x="12" y="{y + 13}">{escape(workload)}</text>')
        parts.append(
            f'<rect x="{min(level, end):.0f}" y="{y}" width="{abs(end - level):.0f}" height="17" fill="{colour}"/>'
        )
        parts.append(f'<text x="{label_x:.0f}" y="{y + 13}" text-anchor="{anchor}">{value:.2f}</text>')
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    measured = read(sys.argv[1])
    print(table(measured))
    with open(sys.argv[2], "w", encoding="utf-8") as drawing:
        drawing.write(chart(measured))
