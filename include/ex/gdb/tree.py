"""From an operation down to what it waits for. Operations nest, so this mostly follows their members."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from gdb import Value

from . import objects
from .chain import algorithm_of
from .tasks import Task
from .values import (
    UNREADABLE,
    address_of,
    at,
    counted,
    find_base,
    find_member,
    is_object,
    is_of_ex,
    kind_of,
    member,
    members,
    number_in,
    whole_object,
)

MOST_NODES = 1000
MOST_LEVELS = 100

ALWAYS_READY = ("just_operation", "read_env_operation", "inline_operation", "check_stop_operation")
LEAVES = {
    "schedule_operation": "is on its scheduler: queued, running or done",
    "run_loop_operation": "is on its scheduler: queued, running or done",
    "strand_operation": "is on a strand: queued, running or done",
    "blocking_operation": "waits for a blocking call",
    "from_callback_operation": "waits for a callback",
    "asio_operation": "waits for an Asio call",
    "rate_operation": "waits for its turn at a rate_limiter",
    "future_operation": "waits for the result of spawn_future",
    "share_operation": "waits for shared work",
}


@dataclass
class Node:
    text: str
    children: list[Node] = field(default_factory=list)

    def lines(self, first: str = "", rest: str = "") -> Iterator[str]:
        yield first + self.text
        for child in self.children:
            is_last = child is self.children[-1]
            yield from child.lines(rest + ("`- " if is_last else "|- "), rest + ("   " if is_last else "|  "))


def is_operation(value: Value) -> bool:
    kind = kind_of(value)
    if kind.endswith(("operation", "_awaiter")) or kind == "forked_task":
        return True
    names = [name for name, _ in members(value)] if not is_of_ex(value) and "receiver" not in kind else []
    return "receiver" in names or "receiver_" in names


def elements_of(vector: Value) -> Iterator[Value]:
    """Both standard libraries begin a vector with pointers to its first element and past its last."""
    # The template's argument would give the type too, but g++ 16 does not always record it.
    first = find_member(vector, "__begin_")
    if first is None:
        first = member(vector, "_M_impl", "_M_start")
    end = at(address_of(first) + first.type.sizeof, first.type)
    return (first[index] for index in range(int(end - first)))


def has_result(room: Value) -> bool:
    return bool(member(room, "values_", "full_"))


def operations_in(value: Value) -> Iterator[Value]:
    """`value` if it is an operation, and otherwise those that it keeps."""
    kind = kind_of(value) if is_object(value) else ""
    if kind == "slot":
        if member(value, "full_"):
            yield from operations_in(member(value, "value_"))
    elif kind == "one_of":
        base = find_base(value.type, "types_for_debugger")
        choices = base[0].template_argument(0).fields() if base is not None else []
        index = int(member(value, "index_"))
        if index < len(choices) and (choice := choices[index].type) is not None:
            yield from operations_in(at(address_of(member(value, "storage_")), choice.target()))
    elif kind == "indexed_pack":
        for _, element in members(value):
            yield from operations_in(element)
    elif kind and is_operation(value):
        yield value


def children_of(operation: Value) -> Iterator[Value]:
    """The children that may not have completed."""
    kind = kind_of(operation)
    if kind == "when_all_operation":
        are_over = [has_result(room) for _, room in members(member(operation, "rooms"))]
        for index, (_, child) in enumerate(members(member(operation, "children_"))):
            if not are_over[index]:
                yield from operations_in(child)
    elif kind == "when_all_range_operation":
        for entry in elements_of(member(operation, "entries_")):
            if not has_result(entry):
                yield from operations_in(member(entry, "child"))
    elif kind == "when_any_range_operation":
        for entry in elements_of(member(operation, "entries_")):
            yield from operations_in(member(entry, "child"))
    elif kind == "when_all_range_awaiter":
        yield from (member(operation, "children_")[index] for index in range(int(member(operation, "count_"))))
    elif kind == "any_sender_operation":
        if int(hidden := member(operation, "child_")) != 0:
            whole = whole_object(int(hidden), "hidden_operation", int(member(hidden, "execute")))
            yield member(whole, "inner")
    elif kind == "for_each_operation":
        lane = member(operation, "first_lane_").address
        while lane is not None and int(lane) != 0:
            yield from operations_in(member(lane, "work"))
            lane = member(lane, "next_made")
        if member(operation, "pulling_"):
            yield from operations_in(member(operation, "next_"))
    elif kind == "finally_operation" and member(operation, "child_", "full_"):
        yield member(operation, "child_", "value_")
    else:
        for name, each in members(operation):
            if name != "hop_":  # it is connected long before it is started
                yield from operations_in(each)


def scope_text(counter: Value) -> str:
    return f"waits for the scope at {address_of(counter):#x} ({objects.scope(counter)})"


def what_call_waits_for(request: Value) -> str | None:
    """None if the call is in no line, because it has been served or has not begun."""
    owner = member(request, "owner").dereference()
    fronts = [int(member(each, "front_")) for _, each in members(owner) if kind_of(each) == "intrusive_list"]
    if int(member(request, "previous")) == 0 and address_of(request) not in fronts:
        return None
    kind, owner_kind, where = kind_of(request), kind_of(owner), f"{address_of(owner):#x}"
    need = "room in" if kind == "send_request" else "an item from"
    if owner_kind == "channel_state":
        return f"waits for {need} the channel at {where} ({objects.channel(owner)})"
    if owner_kind == "broadcast_state":
        return f"waits for {need} the broadcast at {where}"
    if owner_kind == "held_items":
        need = "its item to be read from" if kind == "producer" else need
        return f"waits for {need} the stream at {where}"
    if kind == "lock_request":
        return f"waits for the mutex at {where} ({objects.mutex(owner)})"
    if owner_kind == "semaphore_state":
        return f"waits for a permit of the semaphore at {where} ({objects.semaphore(owner)})"
    if owner_kind == "event_state":
        return f"waits for the event at {where} ({objects.event(owner)})"
    if owner_kind == "oneshot_state":
        return f"waits for the reply of the oneshot at {where}"
    if owner_kind == "watch_state":
        return f"waits for a change of the watch at {where} ({objects.watch(owner)})"
    if owner_kind == "scope_counter":
        return scope_text(owner)
    return "waits for a stop request" if kind == "endless_request" else f"waits in a line, as a {kind}"


def timer_text(setting: Value) -> str:
    if not member(setting, "is_delay"):
        return "waits for a point in time"
    return f"waits for a timer of {number_in(member(setting, 'length')) / 1e9:g} s"


class Builder:
    """Makes the trees of one command. `running` says where each task that is on a stack is, by its frame."""

    def __init__(self, running: dict[int, str]) -> None:
        self.running = running
        self.shown: set[int] = set()  # the frames of tasks
        self.scopes: dict[int, Node] = {}  # what waits for each scope, by the address of its counter
        self.nodes_left = MOST_NODES

    def nodes_for(self, operations: Iterable[Value], level: int) -> list[Node]:
        nodes = []
        for operation in operations:
            if self.nodes_left <= 0 or level > MOST_LEVELS:
                self.nodes_left = 0
                nodes.append(Node("... (the rest is left out)"))
                break
            try:
                found = self.nodes_of(operation, level)
            except UNREADABLE as error:
                found = [Node(f"{kind_of(operation)}, which cannot be read: {error}")]
            self.nodes_left -= len(found)
            nodes += found
        return nodes

    def task_node(self, task: Task, level: int) -> Node:
        self.shown.add(task.frame)
        awaiter = task.awaiter()
        if awaiter is None:
            return Node(self.running.get(task.frame, f"{task.describe()}, which is queued or awaits no sender"))
        return Node(task.describe(), self.nodes_for([awaiter], level + 1) or [Node("is about to go on")])

    def nodes_of(self, operation: Value, level: int) -> list[Node]:
        """Nothing if the operation is known to be over, and its children if the user did not write it."""
        kind = kind_of(operation)
        if (state := find_base(operation.type, "task_state")) is not None:
            task = Task(address_of(operation) + state[1])
            return [self.task_node(task, level)] if task.note is not None else []
        if kind in ALWAYS_READY:
            return []
        if kind in LEAVES:
            return [Node(LEAVES[kind])]
        if kind == "timer_operation":
            return [Node(timer_text(member(operation, "setting_")))] if member(operation, "queued") else []
        if kind == "proxy_operation":
            return [Node(self.proxy_text(operation))]
        if kind in ("waiting_operation", "waiting_awaiter"):
            request = member(operation, "request_")
            text = what_call_waits_for(request)
            return [self.noting_scope(Node(text), member(request, "owner").dereference())] if text else []
        if kind == "join_operation":
            counter = member(operation, "counter_").dereference()
            return [self.noting_scope(Node(scope_text(counter)), counter)] if objects.work_in(counter) else []

        children = list(children_of(operation))
        name = algorithm_of(operation)
        if not children and not is_of_ex(operation):
            return [Node(f"waits for {kind}, which is not a part of ex")]
        below = self.nodes_for(children, level + (name is not None))
        if kind == "with_scope_operation":
            counter = member(operation, "state_", "counter")
            text = f"with_scope, with {counted(objects.work_in(counter), 'operation')} spawned"
            return [self.noting_scope(Node(text, below), counter)] if below or objects.work_in(counter) else []
        return [Node(name, below)] if name is not None and below else below

    @staticmethod
    def proxy_text(operation: Value) -> str:
        """A task's scheduler and clock have no type of their own."""
        for _, each in members(operation):
            setting = find_member(each, "setting") if is_object(each) else None
            if setting is not None and kind_of(setting) == "timer_setting":
                return timer_text(setting)
        return LEAVES["schedule_operation"]

    def noting_scope(self, node: Node, owner: Value) -> Node:
        if kind_of(owner) == "scope_counter":
            self.scopes.setdefault(address_of(owner), node)
        return node
