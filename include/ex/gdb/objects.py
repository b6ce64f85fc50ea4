"""One line about each of the objects that work waits on."""

from __future__ import annotations

from gdb import Value

from .values import counted, kind_of, member, nodes_of, number_in

# The bits of scope_counter's state.
CLOSED, JOINING, JOINED, ONE = 2, 4, 8, 64
MERGED = 1  # in its second count


def waiting(line: Value, noun: str) -> str:
    number = sum(1 for _ in nodes_of(line))
    return f", {counted(number, noun)} waiting" if number else ""


def items_in(state: Value) -> list[Value]:
    """What a channel holds, oldest first."""
    queue = member(state, "items")
    if kind_of(queue) == "item_list":
        return [cell["item"] for cell in nodes_of(queue, "first_")]
    first, size, capacity = (int(member(queue, name)) for name in ("first_", "size_", "capacity_"))
    is_sound = first < capacity and size <= capacity
    return [member(queue, "ring_")[(first + index) % capacity] for index in range(size if is_sound else 0)]


def channel(state: Value) -> str:
    text = f"{len(items_in(state))} of {counted(int(member(state, 'items', 'capacity_')), 'item')}"
    text += ", closed" if member(state, "closed") else ", open"
    return text + waiting(member(state, "readers"), "reader") + waiting(member(state, "writers"), "writer")


def semaphore(state: Value) -> str:
    text = f"{int(member(state, 'unused'))} of {counted(int(member(state, 'total')), 'permit')} free"
    return text + waiting(member(state, "line"), "call")


def mutex(state: Value) -> str:
    return ("unlocked" if int(member(state, "unused")) else "locked") + waiting(member(state, "line"), "call")


def event(state: Value) -> str:
    return ("set" if member(state, "is_set") else "not set") + waiting(member(state, "line"), "call")


def work_in(counter: Value) -> int:
    ended = number_in(member(counter, "ended_"))
    return (number_in(member(counter, "state_")) - (0 if ended & MERGED else ended)) // ONE


def scope(counter: Value) -> str:
    bits = number_in(member(counter, "state_"))
    stages = ((JOINED, "joined"), (JOINING, "being joined"), (CLOSED, "closed"))
    stage = next((word for bit, word in stages if bits & bit), "open")
    return f"{counted(work_in(counter), 'operation')} running, {stage}"


def stop_source(source: Value) -> str:
    return ("no stop requested", "deadline passed", "stop requested")[number_in(member(source, "status_"))]


def pool(context: Value) -> str:
    size = int(member(context, "size_"))
    asleep = number_in(member(context, "idle", "counts_")) >> 40
    queues = [member(member(context, "seats_")[index], "queue") for index in range(size)]
    queues += [member(context, "priorities", level, "jobs_") for level in ("high", "low")]
    jobs = sum(int(member(each, "own_count_")) + len(list(nodes_of(member(each, "arrivals_")))) for each in queues)
    newest = Value(number_in(member(context, "inbox", "word_")))
    job = newest.cast(member(queues[0], "arrivals_", "front_").type)
    while int(job) != 0:
        jobs, job = jobs + 1, member(job, "next")
    return f"{counted(size, 'worker')}, {asleep} asleep, {counted(jobs, 'job')} queued"
