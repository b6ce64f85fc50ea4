"""Turns the reference's declarations into assertions about the headers: read_synopses.py ROOT OUTPUT

A block that follows `<!-- synopsis -->` has functions, classes, enumerations, aliases and constants, in the
notation that docs/reference/README.md explains and synopsis.hpp defines. Each call is tried with the
parameters shown, and must give the type shown.
"""

import re
import sys
from pathlib import Path

# Each is included just before the assertions that claim to need no more than it and those before it.
HEADERS = ["execution", "future", "interrupt", "inspect", "testing", "extras", "asio", "cuda"]
WITHOUT_DECLARATIONS = {"README.md", "a-z.md", "core.md", "kit.md"}

ENTRY = re.compile(
    r"^In `<ex/(\w+)\.hpp>`\. Source: (.*)\n\n<!-- (synopsis|from: \S+) -->\n```cpp\n((?s:.*?))\n```", re.M
)
FUNCTION = re.compile(r"(?P<result>.*?) ?(?P<name>operator\(\)|\w+)\((?P<parameters>.*)\)(?P<marks>[ a-z]*)")


def split_at_commas(text):
    parts, depth = [""], 0
    for letter in text:
        depth += (letter in "<({") - (letter in ">)}")
        if letter == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += letter
    return [part.strip() for part in parts if part.strip()]


def argument_lists(parameters):
    """The arguments of a call with every parameter, and of each call that leaves out some with defaults."""
    arguments = []
    for parameter in split_at_commas(parameters):
        declared, _, default = parameter.partition(" = ")
        if default:
            yield ", ".join(arguments)
        kind = declared.rpartition(" ")[0]
        arguments.append(f"std::declval<{kind.removesuffix('...')}>()" + "..." * kind.endswith("..."))
    yield ", ".join(arguments)


def function_claims(found, owner, explicit_arguments):
    is_constructor = found["result"] in ("", "explicit")
    if is_constructor:
        callee = owner
    elif owner:
        callee = f"std::declval<{'const ' * ('const' in found['marks'])}{owner}&>().{found['name']}"
    else:
        callee = f"ex::{found['name']}{explicit_arguments}"
    for arguments in argument_lists(found["parameters"]):
        yield f"fits<{owner if is_constructor else found['result']}, decltype({callee}({arguments}))>"
        if "noexcept" in found["marks"]:
            yield f"noexcept({callee}({arguments}))"


def claims_of(statement, owner, arguments):
    """What a statement says, as conditions. `owner` is the class that it is in, if any."""
    if found := re.fullmatch(r"enum class (\w+) \{(.*)\}", statement):
        return [f"std::is_enum_v<decltype(ex::{found[1]}::{each})>" for each in split_at_commas(found[2])]
    if found := re.fullmatch(r"using (\w+) = (.*)", statement):
        return [f"fits<{found[2]}, ex::{found[1]}{arguments}>"]
    if found := re.fullmatch(r"(?:inline|static) constexpr (\S+) (\w+)(?: = (.*))?", statement):
        name = f"{owner or 'ex'}::{found[2]}"
        return [f"fits<const {found[1]}, decltype({name})>", *([f"{name} == {found[3]}"] if found[3] else [])]
    if found := FUNCTION.fullmatch(statement):
        return list(function_claims(found, owner, arguments))
    kind, _, names = statement.partition(" ")
    return [f"can_hold<decltype({owner}::{name}), {kind}>" for name in split_at_commas(names)]


def read_block(block):
    """Yields the line, the names that it declares outside a class, and its claims, for each statement."""
    owner, parameters, statement = "", [], ""
    for number, line in enumerate(block.split("\n")):
        statement = f"{statement} {line.partition('//')[0].removeprefix('public:').strip()}".strip()
        names = [re.sub(r"class(\.\.\.)? (\w+).*", r"\2\1", each) for each in parameters]
        arguments = f"<{', '.join(names)}>" if names else ""
        if found := re.fullmatch(r"template <(.*)>", statement):
            parameters, statement = split_at_commas(found[1]), ""
            continue
        if found := re.fullmatch(r"(?:class|struct) (.+?)(?: : (?:public )?(\S+))? \{(\};)?", statement):
            name = f"ex::{found[1]}{arguments}"
            claims = [f"std::derived_from<{name}, {found[2] or name}>"]
            if parameters and all(" = " in each for each in parameters):
                defaults = ", ".join(each.partition(" = ")[2] for each in parameters)
                claims.append(f"std::same_as<ex::{found[1]}<>, ex::{found[1]}<{defaults}>>")
            yield number, re.match(r"\w+", found[1])[0], claims
            owner = "" if found[3] else name
        elif statement == "};":
            owner = ""
        elif statement.endswith(";"):
            found = FUNCTION.fullmatch(statement[:-1]) or re.search(r"(?P<name>\w+)(;| = | \{)", statement)
            yield number, "" if owner else found["name"], claims_of(statement[:-1], owner, arguments)
        else:
            continue
        parameters, statement = [], ""
    if statement or owner:
        sys.exit(f"This declaration does not end: {statement or owner}")


def read_page(page, assertions):
    """Adds the page's assertions under their headers, and yields what is wrong with it."""
    text = page.read_text(encoding="utf-8")
    declared = set(re.findall(r"^concept (\w+) =", text, re.M))  # an excerpt shows these
    for entry in ENTRY.finditer(text):
        links = re.findall(r"\]\((.*?)\)", entry[2])
        sources = "".join((page.parent / link).read_text(encoding="utf-8") for link in links)
        first_line = text.count("\n", 0, entry.start(4)) + 1
        for number, name, claims in read_block(entry[4]) if entry[3] == "synopsis" else ():
            declared.add(name)
            if not re.search(rf"\b{name}\b", sources):
                yield f"{page}: the sources that are linked to do not have {name}"
            place = f'#line {first_line + number} "{page.as_posix()}"'
            assertions[entry[1]] += [f"{place}\nstatic_assert({claim});" for claim in claims]
    if text.count("<!-- synopsis -->\n") != sum(entry[3] == "synopsis" for entry in ENTRY.finditer(text)):
        yield f"{page}: a synopsis lacks the line with its header and its source"
    if page.parent.name == "reference" and page.name not in WITHOUT_DECLARATIONS:
        for heading in re.findall(r"^#+ ([a-z].*)", text, re.M):
            for name in set(re.findall(r"\w+", heading)) - declared:
                yield f"{page}: {name} has no declaration"


def main(root, output):
    assertions = {header: [] for header in HEADERS}
    faults = [fault for page in sorted(root.glob("docs/**/*.md")) for fault in read_page(page, assertions)]
    faults += [f"Nothing is declared from <ex/{header}.hpp>" for header in HEADERS if not assertions[header]]
    if faults:
        sys.exit("\n".join(faults))
    text = '#include "docs/synopsis.hpp"\n'
    for header, lines in assertions.items():
        body = "\n".join(lines)
        part = (
            f"#include <ex/{header}.hpp>\nnamespace synopsis {{\n"
            f"template <class... Ts>\nstruct from_{header} {{\n{body}\n}};\n"
            f"template struct from_{header}<T, U>;\n}}\n"
        )
        text += f"#if __has_include(<asio.hpp>)\n{part}#endif\n" if header == "asio" else part
    output.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
