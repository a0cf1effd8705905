"""Ways to set uv up. Each has files, variables, and the torch-backend that holds in a/b/c."""

from support.environments import write

CPU, CUDA = 'torch-backend = "cpu"\n', 'torch-backend = "cu126"\n'
PACKAGE = '[project]\nname = "job"\nversion = "1"\n'
USER, HERE = ".config/uv/uv.toml", "a/b/c/uv.toml"


def workspace(keys):
    return {
        "a/pyproject.toml": f"[tool.uv]\n{CPU}[tool.uv.workspace]\n{keys}",
        "a/b/c/pyproject.toml": f"{PACKAGE}[tool.uv]\n{CUDA}",
    }


CASES = {
    "at the top": ({HERE: CPU}, {}, "cpu"),
    "inline": ({HERE: 'pip = { torch-backend = "cpu" }'}, {}, "cpu"),
    "inline, on several lines": ({HERE: f"pip = {{\n{CPU},}}"}, {}, "cpu"),
    "as Notepad saves it": ({HERE: '\ufeff[pip]\r\n"torch-backend" = "cpu"'}, {}, "cpu"),
    "a longer key": ({"a/b/c/pyproject.toml": f"[tool.other]\ndefault-{CPU}"}, {}, None),
    "another tool's": ({"a/b/c/pyproject.toml": f"[tool.uv]\n[tool.other]\n{CPU}"}, {}, None),
    "pip's outranks a nearer one": ({HERE: CPU, USER: f"pip.{CUDA}"}, {}, "cu126"),
    "the nearest outranks the user's": ({HERE: CPU, USER: CUDA}, {}, "cpu"),
    "the user's fills in": ({HERE: "", USER: CUDA}, {}, "cu126"),
    "only the nearest counts": ({HERE: "", "a/uv.toml": CPU}, {}, None),
    "past a pyproject": ({"a/b/pyproject.toml": PACKAGE, "a/uv.toml": CPU}, {}, "cpu"),
    "past a damaged one": ({"a/b/pyproject.toml": "[tool.uv", "a/uv.toml": CPU}, {}, "cpu"),
    "not past uv's table": ({"a/b/pyproject.toml": "[tool.uv]", "a/uv.toml": CPU}, {}, None),
    "beside a pyproject": ({"a/b/c/pyproject.toml": f"[tool.uv]\n{CPU}", HERE: ""}, {}, None),
    "below a project": ({"a/pyproject.toml": PACKAGE, HERE: CPU}, {}, None),
    "below a linter's settings": ({"a/pyproject.toml": "[tool.ruff]", HERE: CPU}, {}, "cpu"),
    "a member": (workspace('members = ["b/*"]'), {}, "cpu"),
    "no member": (workspace('members = ["z/*"]'), {}, "cu126"),
    "too deep for a member": (workspace('members = ["*"]'), {}, "cu126"),
    "excluded": (workspace('members = ["b/*"]\nexclude = ["b/c"]'), {}, "cu126"),
    "switched off": ({HERE: CPU, USER: CPU}, {"UV_NO_CONFIG": "TRUE"}, None),
    "not switched off": ({HERE: CPU}, {"UV_NO_CONFIG": "0"}, "cpu"),
    "named": ({"a/b/c/f.toml": CPU}, {"UV_CONFIG_FILE": "f.toml", "UV_NO_CONFIG": "1"}, "cpu"),
    "only the named": ({"f.toml": "", USER: CPU}, {"UV_CONFIG_FILE": "~/f.toml"}, None),
    "moved": ({USER: CPU, "x/uv/uv.toml": ""}, {"XDG_CONFIG_HOME": "~/x"}, None),
    "the system's": ({"y/uv/uv.toml": CPU}, {"XDG_CONFIG_DIRS": "~/x:~/y"}, "cpu"),
    "not the system's": (
        {"y/uv/uv.toml": CPU},
        {"XDG_CONFIG_DIRS": "~/y", "UV_NO_SYSTEM_CONFIG": "1"},
        None,
    ),
    "another project": ({"x/uv.toml": CPU, HERE: CUDA}, {"UV_PROJECT": "../../../x"}, "cpu"),
}


def lay_out(home, name):
    """Gives the working folder, the variables and the expected value."""
    files, variables, expected = CASES[name]
    (home / "a/b/c").mkdir(parents=True)
    for path, text in files.items():
        write(home / path, text)
    variables = {name: value.replace("~", str(home)) for name, value in variables.items()}
    return home / "a/b/c", {"HOME": str(home), **variables}, expected
