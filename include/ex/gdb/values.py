"""Reading the program's objects, in the same way for each compiler and standard library."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator

import gdb
from gdb import Value

# What gdb raises for a variable that is optimised out, for bad memory, and for a missing name.
UNREADABLE = (gdb.error, ValueError, RuntimeError)


def without_arguments(name: str) -> str:
    """Takes the template arguments and the parameters out of a name."""
    name = name.replace("(anonymous namespace)::", "").replace("operator()", "operator call")
    kept, depth = [], 0
    for piece in re.split(r"(->|[<>()])", name):
        depth += piece in ("<", "(")
        if depth == 0:
            kept.append(piece)
        depth -= depth > 0 and piece in (">", ")")
    return "".join(kept)


def has_type(name: str) -> bool:
    try:
        gdb.lookup_type(name)
    except gdb.error:
        return False
    return True


def type_name(kind: gdb.Type) -> str:
    return str(kind.strip_typedefs().unqualified().name or "")


def kind_of(value: Value) -> str:
    """The last word of a type's name: "slot" for ex::detail::slot<int>."""
    return without_arguments(type_name(value.type)).rpartition("::")[2]


def is_of_ex(value: Value) -> bool:
    return type_name(value.type).startswith("ex::")


def first_argument(value: Value) -> str:
    """The last word of the name of the type's first template argument."""
    found = re.search(r"<([\w:]+)", type_name(value.type))
    return found[1].rpartition("::")[2] if found else ""


def is_object(value: Value) -> bool:
    return bool(value.type.strip_typedefs().code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION))


def is_pointer(value: Value) -> bool:
    return bool(value.type.strip_typedefs().code == gdb.TYPE_CODE_PTR)


def unreferenced(value: Value) -> Value:
    is_reference = value.type.strip_typedefs().code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF)
    return value.referenced_value() if is_reference else value


def members(value: Value) -> Iterator[tuple[str, Value]]:
    """An object's data members, and then those of its bases."""
    fields = [field for field in value.type.strip_typedefs().fields() if hasattr(field, "bitpos")]
    for field in sorted(fields, key=lambda each: each.is_base_class):
        if field.is_base_class or field.name is None:
            yield from members(value[field])
        else:
            yield field.name, unreferenced(value[field])


def find_member(value: Value, name: str) -> Value | None:
    return next((found for each, found in members(value) if each == name), None)


def member(value: Value, *path: str) -> Value:
    """Follows a path of members, through pointers too."""
    for name in path:
        owner = value.dereference() if is_pointer(value) else value
        found = find_member(owner, name)
        if found is None:
            raise gdb.error(f"{kind_of(owner)} has no member {name}: are these scripts of the program's ex?")
        value = found
    return value


def address_of(value: Value) -> int:
    if value.address is None:
        raise gdb.error("the object is not in memory")
    return int(value.address)


def at(address: int, kind: gdb.Type) -> Value:
    return Value(address).cast(kind.pointer()).dereference()


def word_size() -> int:
    return int(gdb.lookup_type("void").pointer().sizeof)


def read_number(address: int, size: int = 0) -> int:
    data = gdb.selected_inferior().read_memory(address, size or word_size())
    return int.from_bytes(bytes(data), sys.byteorder)


def number_in(value: Value) -> int:
    """The number that an atomic, a duration or a coroutine_handle wraps."""
    return read_number(address_of(value), value.type.sizeof)


def nodes_of(linked: Value, front: str = "front_") -> Iterator[Value]:
    """The nodes of a linked list. Another thread may have been halted half-way through changing it."""
    node, seen = member(linked, front), set()
    while int(node) != 0 and int(node) not in seen:
        seen.add(int(node))
        yield node.dereference()
        node = member(node, "next")


def function_at(address: int) -> gdb.Block:
    """The block of the function that has this code, and not of one that was inlined into it."""
    block = gdb.block_for_pc(address)
    if block is None or block.is_static or block.is_global:
        raise gdb.error(f"there is no debug information for the code at {address:#x}")
    while block.superblock is not None and not block.superblock.is_static:
        block = block.superblock
    return block


def type_named_by(function: int) -> gdb.Type:
    """The type of the variable `self` of a function that the headers mark EX_NAMES_A_TYPE."""
    for symbol in function_at(function):
        if symbol.name == "self" and symbol.type is not None:
            return symbol.type.strip_typedefs().target().strip_typedefs()
    raise gdb.error(f"the function at {function:#x} names no type")


def find_base(derived: gdb.Type, kind: str) -> tuple[gdb.Type, int] | None:
    """The base class of that kind, and its offset."""
    if without_arguments(type_name(derived)).endswith("::" + kind):
        return derived, 0
    for field in derived.strip_typedefs().fields():
        found = find_base(field.type, kind) if field.is_base_class and field.type is not None else None
        if found is not None:
            return found[0], found[1] + field.bitpos // 8
    return None


def whole_object(address: int, base_kind: str, function: int) -> Value:
    """The object whose base is at `address`, given one of its functions that names its type."""
    derived = type_named_by(function)
    base = find_base(derived, base_kind)
    if base is None:
        raise gdb.error(f"the object at {address:#x} is not a {base_kind}")
    return at(address - base[1], derived)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "s")
