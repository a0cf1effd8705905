"""All that programs may rely on, as lines of text. Run it to pin what a change has added:

python3 tests/support/interface.py build
"""

import ast
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PINNED = ROOT / "tests/compat/interface.txt"


def output(*command, **options):
    return subprocess.check_output(list(map(str, command)), text=True, **options)


def commands_and_options(build):
    def names(*words):
        return re.findall(r"^\S+", output(build / "gpuready", "--complete", *words), flags=re.M)

    for command in names(""):
        usage = output(build / "gpuready", command, "--help")
        for letter, name, value in re.findall(r"^  (?:(-.),)? +(--\S+) (\S?)", usage, flags=re.M):
            for spelling in filter(None, [letter, name]):
                yield f"option {command} {spelling}{' VALUE' if value else ''}"
    yield from (f"cause {code}" for code in names("cause", ""))


def exported_symbols(build):
    listing = output("nm", "--dynamic", "--defined-only", build / "libgpuready.so")
    return (f"symbol {name}" for name in re.findall(r" T (gpuready_\w+)$", listing, flags=re.M))


def types_in(debug_info):
    """Each enumerator's value and each member's offset, from readelf's dump."""
    owner = None
    for entry in re.split(r"^ <\d+><\w+>: ", debug_info, flags=re.M):
        fields = dict(re.findall(r"DW_AT_(\w+) *: (?:.*: )?(.*)", entry))
        name = fields.get("name", "")
        if "DW_TAG_structure_type" in entry or "DW_TAG_union_type" in entry:
            owner = name if name.startswith("gpuready_") else None
        elif "DW_TAG_member" in entry and owner:
            yield f"member {owner}.{name} at {fields.get('data_member_location', 0)}"
        elif "DW_TAG_enumerator" in entry and name.startswith("GPUREADY_"):
            yield f"constant {name} = {fields['const_value']}"


def declarations():
    with tempfile.TemporaryDirectory() as folder:
        source = ["gcc", "-I", ROOT / "include", "-xc", ROOT / "include/gpuready/gpuready.h"]
        everything = ["-g", "-fno-eliminate-unused-debug-types", "-aux-info", "prototypes"]
        output(*source, *everything, "-c", "-o", "all.o", cwd=folder)
        prototypes = Path(folder, "prototypes").read_text()
        yield from types_in(output("readelf", "--debug-dump=info", "all.o", cwd=folder))
    for prototype in re.findall(r"\*/ extern (.*\bgpuready_\w+ \(.*\));", prototypes):
        yield f"function {prototype}"
    for macro in re.findall(r"#define (GPUREADY_\w*[^_\W])\b", output(*source, "-E", "-dM")):
        if not macro.endswith("_H"):
            yield f"macro {macro}"


def json_keys():
    schema = json.loads((ROOT / "docs/report.schema.json").read_text())
    for owner, shape in {"report": schema, **schema["$defs"]}.items():
        for key, value in shape.get("properties", {}).items():
            yield f"key {owner}.{key}"
            yield from (f"key {owner}.{key} = {choice}" for choice in value.get("enum", []))
    headers = [*sorted(ROOT.glob("src/facts/records/*.h")), ROOT / "src/facts/records.h"]
    records = "\n".join(header.read_text() for header in headers)
    for record, body in re.findall(r"#define GR_(\w+)_FACTS\(X\)((?:.*\\\n)*.*)", records):
        for key, kind in re.findall(r"X\((\w+), +(\w+),", body):
            yield f"fact {record.lower()}.{key} {kind.lower()}"


def bindings():
    package = ROOT / "bindings/python/gpuready"
    public = re.search(r"__all__ = (\[.*?\])", (package / "__init__.py").read_text(), flags=re.S)
    for file in package.glob("*.py"):
        for node in ast.parse(file.read_text()).body:
            if getattr(node, "name", None) not in ast.literal_eval(public[1]):
                continue
            yield f"python {node.name}"
            if isinstance(node, ast.FunctionDef):
                arguments = node.args
                yield from (
                    f"python {node.name}({a.arg} at {i})" for i, a in enumerate(arguments.args)
                )
                yield from (f"python {node.name}({a.arg}=)" for a in arguments.kwonlyargs)
            else:
                for member in node.body:
                    name = getattr(member, "name", None) or getattr(
                        getattr(member, "target", None), "id", "_"
                    )
                    if not name.startswith("_"):
                        yield f"python {node.name}.{name}"
    namespace = (ROOT / "bindings/r/NAMESPACE").read_text()
    for names in re.findall(r"^export\((.*)\)", namespace, flags=re.M):
        yield from (f"r {name}" for name in names.split(", "))


def current(build):
    parts = (
        commands_and_options(build),
        exported_symbols(build),
        declarations(),
        json_keys(),
        bindings(),
    )
    return {line for part in parts for line in part}


def pinned():
    return set(PINNED.read_text().splitlines())


if __name__ == "__main__":
    PINNED.write_text(
        "".join(f"{line}\n" for line in sorted(pinned() | current(Path(sys.argv[1]))))
    )
