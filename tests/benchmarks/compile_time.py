"""Prints what ex costs to compile, in CPU seconds at -O0: the best of five. Honours CXX."""

import os
import resource
import subprocess
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "include"
STANDARD_HEADERS = "atomic condition_variable coroutine exception memory mutex optional stop_token thread tuple variant vector"


def program(pipeline, setup=""):
    return f"#include <ex/execution.hpp>\nint main() {{ {setup} return ex::sync_wait({pipeline}) ? 0 : 1; }}"


def chained(count):
    return program("ex::just(0)" + " | ex::then([](int n) { return n + 1; })" * count)


def side_by_side(count):
    return program("ex::when_all(" + ", ".join(["ex::just(0) | ex::then([](int n) { return n + 1; })"] * count) + ")")


PROGRAMS = {
    "the standard headers that ex needs, alone": "".join(f"#include <{name}>\n" for name in STANDARD_HEADERS.split()),
    "`#include <ex/execution.hpp>`": "#include <ex/execution.hpp>\n",
    "a pool, `when_all` of three jobs, `let_value`": program(
        "ex::when_all(job, job, job) | ex::let_value([](int a, int b, int c) { return ex::just(a * b * c); })",
        "ex::thread_pool pool; auto job = ex::schedule(pool.get_scheduler()) | ex::then([] { return 2; });",
    ),
    "10 chained `then`s": chained(10),
    "100 chained `then`s": chained(100),
    "`when_all` of 8": side_by_side(8),
    "`when_all` of 64": side_by_side(64),
}


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds(source):
    command = [os.environ.get("CXX", "g++"), "-std=c++20", f"-I{INCLUDE}", "-x", "c++", "-c", "-", "-o", os.devnull]
    before = children_seconds()
    subprocess.run(command, input=source, text=True, check=True)
    return children_seconds() - before


if __name__ == "__main__":
    rounds = [[seconds(source) for source in PROGRAMS.values()] for _ in range(5)]
    for name, samples in zip(PROGRAMS, zip(*rounds)):
        print(f"| {name} | {min(samples):.2f} |")
