"""`ex step`: step until the program's own code is reached, on whichever thread the work goes on."""

from __future__ import annotations

import re
from contextlib import suppress

import gdb

from .stacks import file_of, frames_from, is_users, plain_name, variable
from .tasks import Task, is_coroutine, registers_of, task_running_in
from .values import UNREADABLE, address_of, function_at, member, number_in, read_number

# Where work is left for later, and the argument that is its job.
HAND_OVERS = {
    "pool_context::submit": "work",
    "pool_context::submit_to": "work",
    "run_loop_queue::submit": "work",
    "virtual_loop::submit": "work",
    "strand_queue::submit": "added",
    "timer_queue::add": "added",
    "blocking_threads::submit": "call",
}

GENERATED = re.compile(r"(^|::)(~?<lambda>|~?\$_\d+|~|~?\(unnamed class\))\(|__await_suspend_wrapper")


def execute_quietly(command: str) -> None:
    gdb.execute(f"with suppress-cli-notifications on -- {command}", to_string=True)


def is_made_by_compiler(frame: gdb.Frame) -> bool:
    """Whether it is a lambda's constructor or destructor, or a coroutine on its way to the next statement."""
    function = frame.function()
    if function is None or GENERATED.search(function.name):
        return True
    if frame.type() != gdb.NORMAL_FRAME:
        return False
    names = {symbol.name for symbol in function_at(frame.pc())}
    if not is_coroutine(frame):
        return "_Coro_frameptr" in names
    symbol = gdb.execute(f"info symbol {frame.pc()}", to_string=True) or ""
    if ".destroy" in symbol or ("__promise" in names and ".resume" not in symbol):
        return True
    if ".resume" in symbol and follows_prologue(frame):
        return True
    task = task_running_in(frame)
    return not has_statement(frame) or (task is not None and task.awaiter() is not None)


def follows_prologue(frame: gdb.Frame) -> bool:
    """There clang finds a coroutine's variables, each time it is resumed, under the line of some statement."""
    row = gdb.find_pc_line(frame.pc())
    return bool(row.pc) and gdb.find_pc_line(row.pc - 1).pc == function_at(frame.pc()).start


def has_statement(frame: gdb.Frame) -> bool:
    """A coroutine passes through its first and last line before its body. Only the source tells them apart."""
    position = frame.find_sal()
    try:
        with open(position.symtab.fullname(), encoding="utf-8", errors="replace") as source:
            text = source.readlines()[position.line - 1].partition("//")[0].strip()
    except (OSError, IndexError):
        return True
    function = frame.function()
    is_heading = function is not None and position.line == function.line and text.endswith("{")
    return not is_heading and text not in ("{", "}", "};")


def position_of(frame: gdb.Frame) -> tuple[str, str, int]:
    return plain_name(frame.function()), file_of(frame), frame.find_sal().line


def job_handed_over(frame: gdb.Frame) -> int | None:
    argument = HAND_OVERS.get("::".join(plain_name(frame.function()).split("::")[-2:]))
    try:
        if argument is not None and (job := variable(frame, argument)) is not None:
            return address_of(job)
        if plain_name(frame.function()).endswith("coroutine_handle::resume"):  # gdb would step over clang's
            handle = variable(frame, "this")
            return number_in(handle.dereference()) if handle is not None else None
        if plain_name(frame.function()).endswith("intrusive_list::push_back"):  # perhaps of a waiting_line
            node = variable(frame, "node")
            return int(member(node, "wake_up")) if node is not None else None
    except UNREADABLE:
        pass
    return None


class Beginning(gdb.Breakpoint):
    """Stops when the function whose address is at `place` is called with `place`: a job's or a frame's."""

    def __init__(self, place: int) -> None:
        super().__init__(f"*{read_number(place):#x}", internal=True)
        self.place = place
        self.silent = True

    def stop(self) -> bool:
        return self.place in registers_of(gdb.newest_frame())


def run_until_job_begins(job: int) -> None:
    points = [Beginning(job)]
    with suppress(*UNREADABLE):  # a task that its parent takes back from the queue is not run as a job
        points.append(Beginning(Task(job).frame))
    try:
        execute_quietly("continue")
    finally:
        for point in points:
            point.delete()


def smallest_move(frame: gdb.Frame) -> str:
    """clang calls an awaiter through code that has no line numbers, which a plain step would pass over."""
    if frame.find_sal().line != 0:
        return "with step-mode on -- step"
    return "stepi" if frame.function() is not None or "await_suspend" in (frame.name() or "") else "finish"


def step() -> None:
    interruptions = []

    def note_interruption(event: gdb.StopEvent) -> None:
        points = event.breakpoints if isinstance(event, gdb.BreakpointEvent) else []
        if isinstance(event, gdb.SignalEvent) or any(point.number > 0 for point in points):
            interruptions.append(event)

    # A line that the stack is already in is not new, even when a call has returned to it.
    old = {position_of(frame) for frame in frames_from(gdb.newest_frame())}
    gdb.events.stop.connect(note_interruption)
    try:
        frame = before = gdb.newest_frame()
        while not interruptions:
            has_entered = before.is_valid() and before != frame  # and not returned
            job, before = job_handed_over(frame) if has_entered else None, frame
            if job is not None:
                run_until_job_begins(job)
            else:
                execute_quietly(smallest_move(frame))
            if gdb.selected_inferior().pid == 0:
                gdb.write("The program has ended.\n")
                return
            frame = gdb.newest_frame()
            if is_users(frame) and position_of(frame) not in old and not is_made_by_compiler(frame):
                break
    finally:
        gdb.events.stop.disconnect(note_interruption)
    for event in interruptions:
        gdb.write(f"Stopped by {getattr(event, 'stop_signal', 'a breakpoint')}.\n")
    frame = gdb.newest_frame()
    gdb.write(f"[thread {gdb.selected_thread().num}] {plain_name(frame.function())}\n")
    gdb.execute("with print frame-arguments none -- with print frame-info source-line -- frame")
