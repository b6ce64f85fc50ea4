"""What `print` shows for ex's objects. `print -raw-values --` shows their members instead."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import gdb
from gdb import Value

from . import objects
from .stacks import plain_name
from .tasks import function_of
from .values import UNREADABLE, is_object, is_of_ex, member, number_in, type_name, unreferenced, without_arguments


def task(value: Value) -> str:
    frame = number_in(member(value, "frame_"))
    return f"{plain_name(function_of(frame))}, not started" if frame else "empty: moved from, or started"


def stop_token(value: Value) -> str:
    source = member(value, "source_")
    return objects.stop_source(source.dereference()) if int(source) else "cannot be stopped"


def counting_scope(value: Value) -> str:
    return f"{objects.scope(member(value, 'counter_'))}, {objects.stop_source(member(value, 'stop_'))}"


SUMMARIES: dict[str, Callable[[Value], str]] = {
    "ex::task": task,
    "ex::channel": lambda value: objects.channel(member(value, "state_")),
    "ex::semaphore": lambda value: objects.semaphore(member(value, "state_")),
    "ex::mutex": lambda value: objects.mutex(member(value, "state_")),
    "ex::shared_mutex": lambda value: objects.mutex(member(value, "state_")),
    "ex::oneshot::reply_type": lambda value: objects.oneshot(objects.shared_object(member(value, "state_"))),
    "ex::watch": lambda value: objects.watch(objects.shared_object(member(value, "state_"))),
    "ex::result": lambda value: objects.result(member(value, "held_")),
    "ex::event": lambda value: objects.event(member(value, "state_")),
    "ex::simple_counting_scope": lambda value: objects.scope(member(value, "counter_")),
    "ex::counting_scope": counting_scope,
    "ex::nursery": lambda value: objects.scope(member(value, "state_", "counter")),
    "ex::inplace_stop_token": stop_token,
    "ex::inplace_stop_source": objects.stop_source,
    "ex::thread_pool": lambda value: objects.pool(member(value, "context_").dereference()),
}


class Printer:
    def __init__(self, name: str, value: Value) -> None:
        self.name, self.value = name, value

    def to_string(self) -> str:
        try:
            return f"{self.name} ({SUMMARIES[self.name](self.value)})"
        except (*UNREADABLE, IndexError, StopIteration):
            return f"{self.name} (unreadable: perhaps not constructed yet)"


class ChannelPrinter(Printer):
    def children(self) -> Iterator[tuple[str, Value]]:
        for index, item in enumerate(objects.items_in(member(self.value, "state_"))):
            yield f"[{index}]", item

    @staticmethod
    def display_hint() -> str:
        return "array"


def printer_for(value: Value) -> Printer | None:
    value = unreferenced(value)
    if not is_object(value) or not is_of_ex(value) or value.address is None:
        return None
    name = without_arguments(type_name(value.type))
    return (ChannelPrinter if name == "ex::channel" else Printer)(name, value) if name in SUMMARIES else None


def register() -> None:
    gdb.pretty_printers.append(printer_for)
