"""Runs a service's workloads on ex, and on Go and Tokio if they are installed, and prints tables. It needs Linux."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from sweep import BUILD, ROOT, thread_count

SOURCES = ROOT / "tests" / "benchmarks" / "service"
DEBIAN_CRATES = Path("/usr/share/cargo/registry")
REPEATS = 7
PARENTS = ["nursery", "when_all", "for_each", "counting_scope", "timeout"]

Programs = dict[str, Path]  # by the name and version of the runtime; ex is the first


@dataclass(frozen=True)
class Load:
    """The arguments of one run, as service.cpp explains them."""

    workload: str
    width: int
    room: int = 1
    rounds: int = 1
    extra: int = 0


LOADS = {
    "ping-pong": Load("requests", 1, rounds=300_000),
    "requests": Load("requests", 32, rounds=20_000),
    "busy requests": Load("requests", 32, rounds=4_000, extra=1_000),
    "deadlines": Load("deadlines", 32, rounds=10_000),
    "fan-in": Load("fan_in", 8, room=64, rounds=100_000),
    "select": Load("select", 2, room=64, rounds=300_000),
    "lock": Load("lock", 64, rounds=10_000),
    "spawn": Load("spawn", 400_000),
}
IDLE = Load("idle", 200_000, extra=2_000)
OTHER_SIZES = {
    "requests, 4 pairs": Load("requests", 4, rounds=160_000),
    "requests, 320 pairs": Load("requests", 320, rounds=2_000),
    "requests, 3,200 pairs": Load("requests", 3_200, rounds=200),
    "requests, room for 16": Load("requests", 32, room=16, rounds=20_000),
    "deadlines, 320 pairs": Load("deadlines", 320, rounds=1_000),
    "deadlines, 3,200 pairs": Load("deadlines", 3_200, rounds=100),
    "fan-in, 80 producers": Load("fan_in", 80, room=64, rounds=10_000),
    "fan-in, room for 1": Load("fan_in", 8, rounds=40_000),
    "fan-in, room for 1,024": Load("fan_in", 8, room=1_024, rounds=100_000),
    "select, 20 producers": Load("select", 20, room=64, rounds=30_000),
    "select, room for 1": Load("select", 2, rounds=100_000),
    "lock, 4 tasks": Load("lock", 4, rounds=160_000),
    "lock, 640 tasks": Load("lock", 640, rounds=1_000),
    "spawn, 40,000 tasks": Load("spawn", 40_000),
}
DELAYS = {
    "computes, in a quiet pool": Load("wake_computing", 1, rounds=300),
    "blocks, in a quiet pool": Load("wake_blocking", 1, rounds=300),
    "computes, after many exchanges": Load("wake_computing", 1, rounds=300, extra=10_000),
    "blocks, after many exchanges": Load("wake_blocking", 1, rounds=300, extra=10_000),
}


def output_of(*command: object, folder: Path = ROOT) -> str:
    return subprocess.run(list(map(str, command)), cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout


def build_ex() -> Programs:
    output_of("cmake", "-S", ROOT, "-B", BUILD, "-DCMAKE_BUILD_TYPE=Release", "-DEX_BUILD_BENCHMARKS=ON")
    output_of("cmake", "--build", BUILD, "--target", "service_benchmark")
    return {"ex": BUILD / "tests" / "benchmarks" / "service_benchmark"}


def build_go(go: str) -> Programs:
    version = output_of(go, "env", "GOVERSION").strip().removeprefix("go")
    program = BUILD / f"go_service_{version}"
    output_of(go, "build", "-o", program, SOURCES / "service.go")
    return {f"Go {version}": program}


def build_tokio() -> Programs:
    """With Debian's crates if it has them, and otherwise with those that cargo is set up to use."""
    crate = BUILD / "tokio_service"
    shutil.copytree(SOURCES / "tokio", crate, dirs_exist_ok=True)
    cargo = ["cargo", "--quiet"]
    if any(DEBIAN_CRATES.glob("tokio-macros-*")):
        cargo += ["--config", 'source.crates-io.replace-with="local"']
        cargo += ["--config", f'source.local.directory="{DEBIAN_CRATES}"']
    output_of(*cargo, "build", "--release", "--target-dir", "target", folder=crate)
    packages = json.loads(output_of(*cargo, "metadata", "--format-version", 1, folder=crate))["packages"]
    version = next(package["version"] for package in packages if package["name"] == "tokio")
    return {f"Tokio {version}": crate / "target" / "release" / "tokio_service"}


def command_for(program: Path, load: Load, threads: int, *parent: str) -> list[object]:
    return [program, load.workload, threads, load.width, load.room, load.rounds, load.extra, *parent]


def medians(commands: list[list[object]], repeats: int = REPEATS) -> list[list[float]]:
    """Each command's figures. They take turns, so that a slow spell of the machine falls on all alike."""
    turns = [[list(map(float, output_of(*command).split())) for command in commands] for _ in range(repeats)]
    return [list(map(statistics.median, zip(*runs, strict=True))) for runs in zip(*turns, strict=True)]


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_heading(first: str, *others: str) -> None:
    print()
    print_row(first, *others)
    print("|---|" + "--:|" * len(others))


def compare(programs: Programs, threads: int, loads: dict[str, Load]) -> None:
    print_heading("Workload", *programs, "ex ÷ best peer")
    for name, load in loads.items():
        commands = [command_for(program, load, threads) for program in programs.values()]
        own, *peers = (figure for [figure] in medians(commands, 1 if load is IDLE else REPEATS))
        print_row(name, *(f"{figure:,.0f}" for figure in [own, *peers]), f"{own / min(peers):.2f}" if peers else "")


def main_table(programs: Programs, threads: int) -> None:
    compare(programs, threads, LOADS | {"sleeping task, in bytes": IDLE})


def sizes_table(programs: Programs, threads: int) -> None:
    compare(programs, threads, OTHER_SIZES)


def parents_table(programs: Programs, threads: int) -> None:
    print_heading("Workload", *PARENTS)
    for name, load in (
        LOADS | {"requests, as senders": replace(LOADS["requests"], workload="sender_requests")}
    ).items():
        commands = [command_for(programs["ex"], load, threads, parent) for parent in PARENTS]
        print_row(name, *(f"{figure:,.0f}" for [figure] in medians(commands)))


def scaling_table(programs: Programs, threads: int) -> None:
    print_heading(f"Speed-up from 1 thread to {threads}", *programs)
    for name in ["requests", "deadlines"]:
        commands = [command_for(each, LOADS[name], count) for each in programs.values() for count in (1, threads)]
        times = [figure for [figure] in medians(commands)]
        print_row(name, *(f"{one / many:.2f}" for one, many in zip(times[::2], times[1::2], strict=True)))


def delays_table(programs: Programs, threads: int) -> None:
    print_heading("The waker", *programs)
    for name, load in DELAYS.items():
        figures = medians([command_for(program, load, threads) for program in programs.values()], 3)
        print_row(name, *(f"{median / 1000:,.0f} ({rare / 1000:,.0f})" for median, rare in figures))


TABLES: dict[str, Callable[[Programs, int], None]] = {
    "main": main_table,
    "sizes": sizes_table,
    "parents": parents_table,
    "scaling": scaling_table,
    "delays": delays_table,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--threads", type=thread_count, default=os.cpu_count() or 1, help="by default, one for each core"
    )
    parser.add_argument("--table", action="append", choices=TABLES, help="may be repeated; by default, all of them")
    parser.add_argument(
        "--go", action="append", type=os.path.abspath, default=[], help="the path of another Go to compare"
    )
    options = parser.parse_args()
    try:
        programs = build_ex()
        for go in filter(None, [shutil.which("go"), *options.go]):
            programs |= build_go(go)
        if shutil.which("cargo"):
            programs |= build_tokio()
        for table in options.table or TABLES:
            TABLES[table](programs, options.threads)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
