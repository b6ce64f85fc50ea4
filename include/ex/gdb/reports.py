"""What `ex backtrace` and `ex tasks` print."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import gdb
from gdb import Value

from .chain import ROOTS, algorithm_of, chain_from
from .stacks import Wait, all_stacks, frames_from, is_in_library, place_of, plain_name, variable, waits_on
from .tasks import Task, suspended_tasks, task_running_in
from .tree import MOST_NODES, Builder, Node, children_of, is_operation
from .values import UNREADABLE, address_of, find_member, is_object, is_pointer, kind_of

LONGEST_CHAIN = 10_000


def readable_chain(start: Value) -> list[Task | Value]:
    """As much of the chain as can be read."""
    links: list[Task | Value] = []
    try:
        for link in islice(chain_from(start), LONGEST_CHAIN):
            links.append(link)
    except UNREADABLE:
        pass
    return links


def root_of(links: list[Task | Value]) -> Value | None:
    last = links[-1] if links else None
    return last if isinstance(last, Value) and kind_of(last) in ROOTS else None


def operation_running_in(frame: gdb.Frame) -> Value | None:
    """The receiver or the operation that a function of the library is working on."""
    for name in ("this", "self", "receiver") if is_in_library(frame) else ():
        found = variable(frame, name)
        with suppress(*UNREADABLE):
            target = found.dereference() if found is not None and is_pointer(found) else found
            if target is not None and is_object(target) and (is_operation(target) or is_receiver(target)):
                return target
    return None


def is_receiver(value: Value) -> bool:
    return kind_of(value).endswith("receiver")


def chain_of_stack() -> tuple[str | None, list[Task | Value]]:
    """The innermost task on the selected stack, or else the innermost operation, and what is above that."""
    for frame in frames_from(gdb.selected_frame()):
        if (task := task_running_in(frame)) is not None:
            return f"{plain_name(frame.function())} at {place_of(frame)}", readable_chain(task.holder)
        operation = operation_running_in(frame)
        if operation is not None and root_of(links := readable_chain(operation)) is not None:
            return None, links
    raise gdb.GdbError("This thread is not running a task or a sender. `ex tasks` shows those that wait.")


def all_waits() -> list[Wait]:
    return [wait for thread, frames in all_stacks() for wait in waits_on(thread, frames)]


def backtrace() -> Iterator[str]:
    first, links = chain_of_stack()
    root = root_of(links)
    end = ROOTS[kind_of(root)] if root is not None else "(the chain cannot be followed further)"
    if root is not None:
        links.pop()
        end = next((wait.description for wait in all_waits() if wait.state == address_of(root)), end)

    number, between = 0, []
    for link in [*([first] if first is not None else []), *links, end]:
        if isinstance(link, Value):
            between += [name] if (name := algorithm_of(link)) is not None else []
            continue
        if between:
            yield "      through " + ", ".join(between)
        yield f"#{number:<2} {link if isinstance(link, str) else link.describe()}"
        number, between = number + 1, []


def running_tasks() -> dict[int, tuple[Task, str]]:
    found: dict[int, tuple[Task, str]] = {}
    for thread, frames in all_stacks():
        for frame in frames:
            if (task := task_running_in(frame)) is not None:
                text = f"{plain_name(frame.function())} at {place_of(frame)}, running on thread {thread}"
                found.setdefault(task.frame, (task, text))
    return found


def tree_around(task: Task, builder: Builder) -> tuple[Node, int]:
    """The tree of a task that no sync_wait leads to, and the address of its scope's counter, or zero."""
    links = readable_chain(task.holder)
    root = root_of(links)
    if root is not None and kind_of(root) not in ("sync_wait_state", "test_receiver"):
        node = Node(ROOTS[kind_of(root)], builder.nodes_for(children_of(root), 0))
        if task.frame in builder.shown or builder.nodes_left <= 0:
            association = find_member(root, "association")
            counter = find_member(association, "counter_") if association is not None else None
            return node, int(counter) if counter is not None else 0
    for link in links:
        if isinstance(link, Task) and link.frame not in builder.shown:
            task = link
    above = ROOTS[kind_of(root)] if root is not None else "an unknown owner"
    return Node(f"somewhere under {above}", [builder.task_node(task, 0)]), 0


def tasks() -> Iterator[str]:
    running = running_tasks()
    builder = Builder({frame: text for frame, (_, text) in running.items()})
    trees = []
    for wait in all_waits():
        below = builder.nodes_for([wait.operation], 0) if wait.operation is not None else []
        trees.append(Node(wait.description, below))

    others = []
    for task in [*islice(suspended_tasks(), 2 * MOST_NODES), *(task for task, _ in running.values())]:
        if task.frame not in builder.shown and builder.nodes_left > 0:
            others.append(tree_around(task, builder))
    for node, scope in others:
        (builder.scopes[scope].children if scope in builder.scopes else trees).append(node)

    for tree in trees:
        yield from tree.lines()
    if builder.nodes_left <= 0:
        yield "There is more than can be shown."
    if not trees:
        yield "No thread is in sync_wait, and no task has begun."
