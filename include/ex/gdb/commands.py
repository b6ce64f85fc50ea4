"""The `ex` commands."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import gdb

from . import reports, stepping, variables
from .values import has_type


class Command(gdb.Command):
    def __init__(
        self, name: str, action: Callable[..., Iterable[str] | None], help_text: str, takes_name: bool = False
    ) -> None:
        self.__doc__ = help_text
        super().__init__(f"ex {name}", gdb.COMMAND_USER, gdb.COMPLETE_NONE)
        self.name, self.action, self.takes_name = name, action, takes_name

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument and not self.takes_name:
            raise gdb.GdbError(f"`ex {self.name}` takes no arguments.")
        if gdb.selected_thread() is None:
            raise gdb.GdbError("There is no process. Run the program, attach to it, or load a core file.")
        # In a frame of the C library, gdb would look names up as C's. It also ends a stack at main, and may take an
        # optimised coroutine that main calls for main itself.
        with gdb.with_parameter("language", "c++"), gdb.with_parameter("backtrace past-main", True):
            if not has_type("ex::detail::job"):
                raise gdb.GdbError("The program has no debug information for ex. Compile it with -g.")
            for line in (self.action(argument) if self.takes_name else self.action()) or ():
                gdb.write(line + "\n")


class Prefix(gdb.Command):
    """Commands for programs that use ex."""

    def __init__(self) -> None:
        super().__init__("ex", gdb.COMMAND_USER, gdb.COMPLETE_COMMAND, True)


def register() -> None:
    Prefix()
    Command("backtrace", reports.backtrace, "Show the tasks that await the one which this thread is running.")
    Command("tasks", reports.tasks, "Show the tasks under each sync_wait, and what each is waiting for.")
    Command("locals", variables.of_tasks, "Show the variables of the suspended tasks of this name, or of all.", True)
    Command("step", stepping.step, "Step to the next line of the program's own code, on whichever thread.")
