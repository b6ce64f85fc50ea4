"""Loads the example HTTP service and its twin on asio::awaitable with wrk, and prints tables. It needs Linux."""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from compare_service import output_of
from sweep import BUILD, ROOT

PROGRAMS = ["http_service", "asio_http_service"]
LOADS = [("http", "/health"), ("http", "/factors/123456"), ("http", "/words/sender"), ("https", "/factors/123456")]


@dataclass(frozen=True)
class Server:
    process_id: int
    addresses: dict[str, str]  # by scheme

    def kilobytes(self) -> int:
        status = Path(f"/proc/{self.process_id}/status").read_text()
        return int(re.findall(r"VmRSS:\s+(\d+)", status)[0])


@contextmanager
def serving(name: str, folder: Path) -> Iterator[Server]:
    log = folder / "log"
    command = [BUILD / "examples" / "services" / name, "--certificate", folder / "cert", "--key", folder / "key"]
    with log.open("w") as output, subprocess.Popen(list(map(str, command)), stdout=output) as process:
        try:
            while "ready" not in log.read_text():
                if process.poll() is not None:
                    sys.exit(f"{name} did not start")
                time.sleep(0.01)
            yield Server(process.pid, dict(re.findall(r"listening on (\w+)://(\S+)", log.read_text())))
        finally:
            process.terminate()


def load(server: Server, scheme: str, path: str, seconds: int) -> tuple[int, float]:
    """The number of requests, and their rate."""
    report = output_of("wrk", "-t1", "-c64", f"-d{seconds}s", f"{scheme}://{server.addresses[scheme]}{path}")
    if "Non-2xx" in report or "Socket errors" in report:
        sys.exit(f"some requests failed:\n{report}")
    return int(re.findall(r"(\d+) requests in", report)[0]), float(re.findall(r"Requests/sec:\s+(\S+)", report)[0])


def print_throughput(folder: Path, runs: int, seconds: int) -> None:
    print("| Request | ex | asio::awaitable | Ratio |\n|---|--:|--:|--:|")
    for scheme, path in LOADS:
        rates: dict[str, list[float]] = {name: [] for name in PROGRAMS}
        for _ in range(runs):
            for name in PROGRAMS:
                with serving(name, folder) as server:
                    rates[name].append(load(server, scheme, path, seconds)[1])
        ours, theirs = (statistics.median(rates[name]) for name in PROGRAMS)
        print(f"| {scheme.upper()} `{path}` | {ours:,.0f} | {theirs:,.0f} | {ours / theirs:.2f} |", flush=True)


def print_memory(folder: Path) -> None:
    print("| Requests so far | Resident kB |\n|--:|--:|")
    with serving(PROGRAMS[0], folder) as server:
        total = 0
        while total < 1_200_000:
            total += sum(load(server, scheme, path, 1)[0] for scheme, path in LOADS)
            print(f"| {total:,} | {server.kilobytes():,} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", choices=["throughput", "memory"], default="throughput")
    parser.add_argument("--runs", type=int, choices=range(1, 100), default=5, metavar="N")
    parser.add_argument("--seconds", type=int, choices=range(1, 100), default=3, metavar="N")
    options = parser.parse_args()

    settings = ["-DCMAKE_BUILD_TYPE=Release", "-DEX_BUILD_BENCHMARKS=ON", "-DEX_FULL_TESTS=ON"]
    output_of("cmake", "-S", ROOT, "-B", BUILD, *settings)
    output_of("cmake", "--build", BUILD, "-j", 2, "--target", *PROGRAMS)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key -out cert"
        subprocess.run(make.split(), cwd=folder, check=True, capture_output=True)
        if options.table == "memory":
            print_memory(folder)
        else:
            print_throughput(folder, options.runs, options.seconds)


if __name__ == "__main__":
    main()
