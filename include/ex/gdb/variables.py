"""What `ex locals` prints.

gdb can only read a variable through a frame of a stack, and a suspended task has none. But the debug
information says where each variable lies in the coroutine's frame, and `info scope` shows that.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

import gdb

from .stacks import plain_name
from .tasks import Task, function_of, suspended_tasks
from .values import UNREADABLE, at, read_number, unreferenced

MOST_TASKS = 100

COMPILERS_OWN = re.compile(r"_Coro_|__|frame_ptr$|(Is|Fs|Aw\d+|T\d+|D\.\d+)$")

# The pointer to the coroutine's frame, from the stack or from a register, and then the steps from there.
IN_FRAME = re.compile(
    r"expression: 0: DW_OP_(?:fbreg -?\d+ \d+: DW_OP_deref|breg\d+ 0 \[\$\w+\])"
    r"(?P<steps>(?: \d+: DW_OP_(?:plus_uconst \d+|deref))+) (?:,|Range)"
)


def symbols_at(code: int) -> list[gdb.Symbol]:
    """Those of the function's blocks that are open there, the innermost first."""
    found: list[gdb.Symbol] = []
    block = gdb.block_for_pc(code)
    while block is not None:
        found += [each for each in block if each.is_variable or each.is_argument]
        block = block.superblock if block.function is None else None
    return found


def code_of_await(task: Task, function: gdb.Symbol) -> int | None:
    """An address in the line of the task's co_await, where the most variables are in scope."""
    body = gdb.block_for_pc(read_number(task.frame))
    while not body.superblock.is_static:
        body = body.superblock
    rows = function.symtab.linetable()
    places = {row.pc for row in rows if row.line == task.line() and body.start <= row.pc < body.end}
    return max(sorted(places), key=lambda code: len(symbols_at(code)), default=None)


def text_of(symbol: gdb.Symbol, location: str, frame: int) -> str:
    if (found := IN_FRAME.search(location)) is None:
        return "<optimized out>"
    try:
        address = frame
        for offset in re.findall(r"plus_uconst (\d+)|deref", found["steps"]):
            address = address + int(offset) if offset else read_number(address)
        return str(unreferenced(at(address, symbol.type)))
    except UNREADABLE:
        return "<cannot be read>"


def variables_of(task: Task, function: gdb.Symbol) -> Iterator[str]:
    if (code := code_of_await(task, function)) is None:
        return
    locations: dict[str, str] = {}
    for entry in (gdb.execute(f"info scope *{code}", to_string=True) or "").split("\nSymbol ")[1:]:
        name, _, location = " ".join(entry.split()).partition(" ")
        locations.setdefault(name, location)
    visible: dict[str, gdb.Symbol] = {}
    for symbol in symbols_at(code):
        if symbol.line <= task.line() and not COMPILERS_OWN.match(symbol.name):
            visible.setdefault(symbol.name, symbol)
    for symbol in sorted(visible.values(), key=lambda each: each.line):
        yield f"   {symbol.name} = {text_of(symbol, locations.get(symbol.name, ''), task.frame)}"


def of_tasks(name: str) -> Iterator[str]:
    named = (task for task in suspended_tasks() if name in ("", plain_name(function_of(task.frame))))
    chosen = list(islice(named, MOST_TASKS + 1))
    if not chosen:
        raise gdb.GdbError(f"No task {name + ' ' if name else ''}is suspended. `ex tasks` shows their names.")
    for task in chosen[:MOST_TASKS]:
        yield task.describe()
        if (function := function_of(task.frame)) is not None:
            yield from variables_of(task, function)
    if len(chosen) > MOST_TASKS:
        yield "There is more than can be shown."
