"""The frames on the threads' stacks: whose code each is, and where."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import gdb
from gdb import Value

from .values import UNREADABLE, address_of, unreferenced, without_arguments

ENTRIES = "|".join(re.escape(entry.name) for entry in Path(__file__).resolve().parent.parent.iterdir())
LIBRARY_FILE = re.compile(rf"(^|/)ex/({ENTRIES})(/.*\.hpp)?$")
STANDARD_FILE = re.compile(r"/include/c\+\+/|^/usr/(include|lib)/|/libstdc\+\+-v3/|/libsupc\+\+/|/sysdeps/")


def file_of(frame: gdb.Frame) -> str:
    table = frame.find_sal().symtab
    return str(table.filename) if table is not None else ""


def is_in_library(frame: gdb.Frame) -> bool:
    return LIBRARY_FILE.search(file_of(frame)) is not None


def is_users(frame: gdb.Frame) -> bool:
    """Whether it is the program's own code: not ex, the standard library or the system."""
    file = file_of(frame)
    if not file or LIBRARY_FILE.search(file) or STANDARD_FILE.search(file):
        return False
    # g++ gives a function that is `= default` the file and line of its first use.
    if plain_name(frame.function()).startswith("ex::"):
        return False
    library = gdb.solib_name(frame.pc()) or ""
    return re.search(r"/(lib(c|m|pthread|gcc_s|stdc\+\+|c\+\+(abi)?)\.so|ld-linux)", library) is None


def names_in_mangled(name: str) -> str:
    """The leading identifiers of a name that gdb could not demangle, as when it has constraints."""
    words, rest = [], re.sub(r"^_Z[A-Z]*", "", name)
    while found := re.match(r"L?(\d+)", rest):
        end = found.end() + int(found[1])
        words.append(rest[found.end() : end])
        rest = rest[end:]
    return "::".join(word for word in words if not word.startswith("_GLOBAL__N"))


def plain_name(function: gdb.Symbol | None) -> str:
    if function is None:
        return "??"
    if function.name.startswith("_Z"):
        return names_in_mangled(function.name)
    name = without_arguments(re.sub(r"\[abi:\w+\]| \[clone.*", "", function.name))
    return "lambda" if "operator call" in name else name.removesuffix(" const").rpartition(" ")[2]


def place(file: str, line: int) -> str:
    return f"{Path(file).name}:{line}"


def place_of(frame: gdb.Frame) -> str:
    return place(file_of(frame), frame.find_sal().line)


def frames_from(frame: gdb.Frame | None) -> Iterator[gdb.Frame]:
    while frame is not None:
        yield frame
        try:
            frame = frame.older()
        except gdb.error:  # a damaged stack
            return


def all_stacks() -> Iterator[tuple[int, list[gdb.Frame]]]:
    """Each thread's number and frames. The thread is the selected one until the next is asked for."""
    thread, frame = gdb.selected_thread(), gdb.selected_frame()
    try:
        for each in sorted(gdb.selected_inferior().threads(), key=lambda one: one.num):
            if each.is_stopped():
                each.switch()
                yield each.num, list(frames_from(gdb.newest_frame()))
    finally:
        thread.switch()
        frame.select()


def variable(frame: gdb.Frame, name: str) -> Value | None:
    """A variable of the frame's own function, unless it is optimised out."""
    try:
        block: gdb.Block | None = frame.block()
        while block is not None:
            for symbol in block:
                if symbol.name == name:
                    value = unreferenced(symbol.value(frame))
                    return None if value.address is None and value.is_optimized_out else value
            block = block.superblock if block.function is None else None
    except UNREADABLE:
        pass
    return None


@dataclass
class Wait:
    """A call of sync_wait that has not returned."""

    description: str
    state: int
    operation: Value | None


def waits_on(thread: int, frames: list[gdb.Frame]) -> Iterator[Wait]:
    for index, frame in enumerate(frames):
        if plain_name(frame.function()) != "ex::sync_wait_t::apply_sender":
            continue
        caller = next((each for each in frames[index:] if is_users(each)), None)
        where = f" in {plain_name(caller.function())} at {place_of(caller)}" if caller is not None else ""
        state = variable(frame, "state")
        address = address_of(state) if state is not None and state.address is not None else 0
        yield Wait(f"sync_wait{where}, on thread {thread}", address, variable(frame, "operation"))
