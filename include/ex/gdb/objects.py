"""One line about each of the objects that work waits on."""

from __future__ import annotations

from gdb import Value

from .values import address_of, at, counted, find_member, kind_of, member, members, nodes_of, number_in, read_number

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
    """Either kind. A reader of a shared_mutex has one of its permits, and a writer has all."""
    total, unused = int(member(state, "total")), int(member(state, "unused"))
    text = "unlocked" if unused == total else f"held by {counted(total - unused, 'reader')}" if unused else "locked"
    return text + waiting(member(state, "line"), "call")


def shared_object(pointer: Value) -> Value | None:
    """Both standard libraries begin a shared_ptr with the address of its object."""
    address = read_number(address_of(pointer))
    return at(address, pointer.type.strip_typedefs().template_argument(0)) if address else None


def oneshot(state: Value | None) -> str:
    if state is None:
        return "empty"
    stage = ("not sent", "being sent", "sent", "over")[number_in(member(state, "now"))]
    return stage + ("" if int(member(state, "askers")) else ", no asker") + waiting(member(state, "line"), "call")


def watch(state: Value | None) -> str:
    if state is None:
        return "empty"
    text = f"{shared_object(member(state, 'latest', 'value'))}, {'closed' if member(state, 'closed') else 'open'}"
    return text + waiting(member(state, "line"), "reader")


def result(variant: Value) -> str:
    """Both standard libraries keep a variant's index in a member with that word in its name."""
    inner = find_member(variant, "__impl_")
    index = next(each for name, each in members(variant if inner is None else inner) if "index" in name)
    return ("stopped", "has a value", "has an error")[int(index)]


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
