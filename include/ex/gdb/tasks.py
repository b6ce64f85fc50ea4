"""Finding tasks: from their state, from a frame of a stack, or by searching the memory.

A coroutine's frame begins with two function pointers and then its promise, on both compilers. A task's
promise is a pointer to its task_state, and then the await_note of coroutines/await_note.hpp.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator

import gdb
from gdb import Value

from .stacks import place, plain_name, variable
from .values import (
    UNREADABLE,
    address_of,
    at,
    has_type,
    member,
    number_in,
    read_number,
    type_named_by,
    whole_object,
    word_size,
)

MARK = 0xE5A317D9  # await_note::mark


def promise_offsets() -> list[int]:
    """A generator's promise holds an item, which may need more than the usual alignment."""
    return sorted({2 * word_size(), 16, 32, 64})


def coroutine_at(address: int) -> gdb.Symbol | None:
    """The coroutine that has this code. For clang that may also be the call which makes one."""
    found, block = None, gdb.block_for_pc(address)
    while block is not None:
        if block.function is not None and any(each.name in ("frame_ptr", "__promise") for each in block):
            found = block.function
        block = block.superblock
    return found


def function_of(frame: int) -> gdb.Symbol | None:
    return coroutine_at(read_number(frame))


class Task:
    """A task that has been connected. `holder` is the awaiter or the operation that its state is a part of."""

    def __init__(self, state: int) -> None:
        finish = read_number(state + gdb.lookup_type("ex::detail::job").sizeof)
        self.holder = whole_object(state, "task_state", finish)
        self.frame = number_in(member(self.holder, "frame"))
        self.note: Value | None = None  # none before it has started, and after it has ended
        for promise in (self.frame + offset for offset in promise_offsets() if self.frame != 0):
            if read_number(promise) == state:
                self.note = at(promise + word_size(), gdb.lookup_type("ex::detail::await_note"))
                break

    def awaiter(self) -> Value | None:
        """What it is suspended on. None while its body runs."""
        address = int(member(self.note, "awaiter_")) if self.note is not None else 0
        if self.note is None or address == 0:
            return None
        return at(address, type_named_by(int(member(self.note, "namer_"))))

    def line(self) -> int:
        """That of its latest co_await."""
        return int(member(self.note, "marked_line_")) & 0xFFFFFFFF if self.note is not None else 0

    def describe(self) -> str:
        """Its function, and the line of the co_await that it is in, if any."""
        function = function_of(self.frame)
        if function is None or self.awaiter() is None:
            return plain_name(function)
        return f"{plain_name(function)} at {place(function.symtab.filename, self.line())}"


def task_with_frame(frame: int) -> Task | None:
    """None unless a task that has started has its frame at this address."""
    for offset in promise_offsets():
        try:
            task = Task(read_number(frame + offset)) if function_of(frame) is not None else None
        except (*UNREADABLE, OverflowError):
            continue
        if task is not None and task.frame == frame and task.note is not None:
            return task
    return None


def is_same(one: gdb.Symbol | None, other: gdb.Symbol | None) -> bool:
    return one is not None and other is not None and (plain_name(one), one.line) == (plain_name(other), other.line)


def is_coroutine(frame: gdb.Frame) -> bool:
    if frame.function() is None:  # its address may be zero, as in a thread that has only just been made
        return False
    # The address to return to may lie beyond the function, after a call that never returns.
    address = frame.pc() - (frame.level() != 0)
    return is_same(coroutine_at(frame.pc()), frame.function()) or is_same(coroutine_at(address), frame.function())


def registers_of(frame: gdb.Frame) -> Iterator[int]:
    for register in frame.architecture().registers("general"):
        value = frame.read_register(register)
        if value.type.code in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_PTR) and not value.is_optimized_out:
            yield int(value)


def possible_frames(frame: gdb.Frame) -> Iterator[int]:
    """Addresses among which is that of the coroutine's frame. Optimised code may not say which it is."""
    if (pointer := variable(frame, "frame_ptr")) is not None:
        yield int(pointer)
    if (promise := variable(frame, "__promise")) is not None and promise.address is not None:
        yield from (address_of(promise) - offset for offset in promise_offsets())
    yield from registers_of(frame)
    if (caller := frame.older()) is not None:
        low, high = int(frame.read_register("sp")), int(caller.read_register("sp"))
        yield from map(read_number, range(low, high, word_size()))


def task_running_in(frame: gdb.Frame) -> Task | None:
    if not is_coroutine(frame):
        return None
    for address in possible_frames(frame):
        task = task_with_frame(address) if address > 0 else None
        if task is not None and is_same(function_of(address), frame.function()):
            return task
    return None


def writable_memory() -> Iterator[tuple[int, int]]:
    connection = gdb.selected_inferior().connection
    if connection is not None and connection.type == "core":
        listing = gdb.execute("maintenance info sections", to_string=True)
        pattern = r"(0x\w+)->(0x\w+) at \w+: load\w* (?!.*READONLY).*HAS_CONTENTS"
    else:
        listing = gdb.execute("info proc mappings", to_string=True)
        pattern = r"(?m)^\s*(0x\w+)\s+(0x\w+)\s+0x\w+\s+0x\w+\s+rw"
    for low, high in re.findall(pattern, listing or ""):
        yield int(low, 16), int(high, 16)


def suspended_tasks() -> Iterator[Task]:
    """Every task that is in a co_await, whether or not anything points to it."""
    if not has_type("ex::detail::await_note"):
        return
    note = gdb.lookup_type("ex::detail::await_note")
    in_note = note["marked_line_"].bitpos // 8 + (4 if sys.byteorder == "little" else 0)
    pattern, step = re.compile(re.escape(MARK.to_bytes(4, sys.byteorder))), 1 << 24
    for low, high in writable_memory():
        if high - low > 1 << 36:  # a sanitizer's shadow
            continue
        for start in range(low, high, step):
            try:
                data = bytes(gdb.selected_inferior().read_memory(start, min(step, high - start)))
            except gdb.MemoryError:
                continue
            for found in pattern.finditer(data):
                promise = start + found.start() - in_note - word_size()
                for task in filter(None, (task_with_frame(promise - each) for each in promise_offsets())):
                    if task.awaiter() is not None:
                        yield task
