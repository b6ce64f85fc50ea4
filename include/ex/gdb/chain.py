"""From an operation to those that wait for it, by way of their receivers."""

from __future__ import annotations

from collections.abc import Iterator

from gdb import Value

from .tasks import Task
from .values import (
    address_of,
    find_member,
    first_argument,
    is_object,
    is_pointer,
    kind_of,
    member,
    members,
    whole_object,
)

# Where a chain ends.
ROOTS = {
    "sync_wait_state": "sync_wait",
    "spawn_state": "spawn",
    "future_work": "spawn_future",
    "share_state": "share",
    "promise_operation": "as_future",
    "async_run_operation": "async_run",
    "test_receiver": "test_context::run",
}

# The members that lead upwards, the likeliest first. Receivers that people write use the same words.
UPWARDS = ("receiver_", "receiver", "promise_", "group_", "parent_", "operation", "state", "parent", "next")

NAMED_BY_ARGUMENT = ("stop_when", "timeout", "let", "loop", "phased", "fork_join")
RENAMED = {"return": "affine", "parallel_bulk": "bulk", "rate": "rate_limiter", "future": "spawn_future"}
UNSEEN = ("sender", "waiting", "task", "child_task", "nursery_child", "simple_bridge", "traced", "trace_root")


def without_suffix(name: str) -> str:
    for suffix in ("_operation", "_state", "_awaiter", "_plan", "_t"):
        name = name.removesuffix(suffix)
    return name


def algorithm_of(value: Value) -> str | None:
    """What the user wrote to get this operation. None for a receiver, and for what they did not write."""
    kind = kind_of(value)
    name = without_suffix(kind)
    if name in NAMED_BY_ARGUMENT:
        return without_suffix(first_argument(value))
    if name == "then" and first_argument(value) in ("drop_values", "make_held"):  # a nursery or holding adds it
        return None
    if name == "upon":
        return "upon_error" if first_argument(value) == "set_error_t" else "upon_stopped"
    return None if name == kind or name in UNSEEN else RENAMED.get(name, name)


def next_above(value: Value) -> Value | None:
    if kind_of(value) == "any_sender_state":
        value = whole_object(address_of(value), "any_sender_state", int(member(value, "execute")))
    found = [(name, find_member(value, name)) for name in UPWARDS]
    links = [each for name, each in found if each is not None and not (name == "next" and is_pointer(each))]
    if not links:  # a receiver that is just a pointer back, under any name
        links = [each for _, each in members(value)]
        if len(links) != 1 or not is_pointer(links[0]):
            return None
    target = links[0].dereference() if is_pointer(links[0]) else links[0]
    return target if is_object(target) else None


def chain_from(start: Value) -> Iterator[Task | Value]:
    """`start` and all that is above it. The chain is whole if the last is one of the ROOTS."""
    value: Value | None = start
    seen = set()
    while value is not None and (address_of(value), kind_of(value)) not in seen:
        seen.add((address_of(value), kind_of(value)))
        if kind_of(value) in ("task_promise", "generator_promise"):
            task = Task(int(member(value, "state_")))
            yield task
            value = task.holder
        yield value
        value = None if kind_of(value) in ROOTS else next_above(value)
