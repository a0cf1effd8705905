"""Versions, specifiers, markers and requirements, against Python's own `packaging`."""

import importlib.util
import itertools
import subprocess
import sys
from importlib import metadata

import pytest

RELEASES = ["0", "1.26.4", "2", "2.0", "2.7", "2.7.0", "2.7.1", "2.10.0", "2.7.0.1", "1!1.0"]
SUFFIXES = ["", "a1", "b2", "rc1", ".post1", ".dev3", "rc1.dev1", ".post1.dev2"]
LOCALS = ["+cu128", "+cpu", "+1", "+cu128.2", "+10"]
VERSIONS = [release + suffix for release in RELEASES for suffix in SUFFIXES]
VERSIONS += [version + local for version in ("2.7.0", "2.7.0rc1") for local in LOCALS]
SPELLINGS = ["v2.7", "2.7.0-RC.1", "2.7.0-1", "2.07", "2.7.0alpha", "2.7_rev2", "2.7+CU-128"]
SPELLINGS += ["2.7.0.preview1", "99999999999999999999999.1", "2.7.", "2..7", "x", "2.7+", "2.7a1b1"]
BOUNDS = ["2", "2.7", "2.7.0", "2.7.0rc1", "2.7.0.post1", "2.7.0.dev3", "1!1.0"]
SPECIFIERS = [op + bound for op in ("==", "!=", "<=", ">=", "<", ">") for bound in BOUNDS]
SPECIFIERS += ["~=2.7", "~=2.7.0", "~=2.7.0rc1", "==2.*", "==2.7.*", "!=2.7.*", "==2.7.0+cu128"]
SPECIFIERS += ["!=2.7.0+cpu", "===2.7.0", ">=2,<2.7", ">=1.26,!=2.0.*,<3", ""]
SYSTEMS = [
    ("3.12.1", "linux", "x86_64", "posix", "linux", "Linux", "x86_64"),
    ("3.9.18", "linux", "aarch64", "posix", "linux", "Linux", "aarch64"),
    ("3.13.0", "windows", "x86_64", "nt", "win32", "Windows", "AMD64"),
    ("3.10.4", "macos", "aarch64", "posix", "darwin", "Darwin", "arm64"),
]
TESTS = [
    'sys_platform == "darwin"',
    "platform_system=='Linux'",
    'platform_machine != "x86_64"',
    'python_version < "3.10"',
    '"3.12" <= python_version',
    'python_full_version ~= "3.12.0"',
    'python_version == "3.*"',
    '"linux" in sys_platform',
    'platform_machine not in "arm64 aarch64"',
    'os_name == "nt"',
    'platform_python_implementation != "PyPy"',
    'extra == "and-cuda"',
]


@pytest.fixture
def packaging(rig):
    """A current release. pytest has loaded the system's, which misplaces some pre-releases."""
    path = next(rig("wheel-tools").glob("lib/*/site-packages/packaging/__init__.py"))
    spec = importlib.util.spec_from_file_location("current_packaging", path)
    module = sys.modules.setdefault(spec.name, importlib.util.module_from_spec(spec))
    spec.loader.exec_module(module)
    for part in "markers", "requirements", "specifiers", "utils", "version":
        importlib.import_module(f"{spec.name}.{part}")
    return module


@pytest.fixture
def ask(build_dir):
    def run(*questions):
        lines = "".join("\t".join(question) + "\n" for question in questions)
        output = subprocess.check_output(build_dir / "tests/python_formats", input=lines, text=True)
        return dict(zip(questions, output.splitlines(), strict=True))

    return run


def differences(answers, expect):
    return [(*q, answer) for q, answer in answers.items() if answer != expect(*q[1:])]


def in_words(holds):
    return "yes" if holds else "no"


def test_versions_are_ordered_alike(packaging, ask):
    def expect(one, other):
        try:
            a, b = packaging.version.Version(one), packaging.version.Version(other)
        except packaging.version.InvalidVersion:
            return "invalid"
        return "<" if a < b else ">" if a > b else "=="

    pairs = itertools.product(VERSIONS + SPELLINGS, repeat=2)
    assert not differences(ask(*(("compare", *pair) for pair in pairs)), expect)


def test_specifiers_select_alike(packaging, ask):
    def expect(version, specifier):
        return in_words(
            packaging.specifiers.SpecifierSet(specifier).contains(version, prereleases=True)
        )

    pairs = itertools.product(VERSIONS, SPECIFIERS)
    assert not differences(ask(*(("satisfies", *pair) for pair in pairs)), expect)


def test_what_is_invalid_is_neither_met_nor_unmet(ask):
    answers = ask(("satisfies", "unknown", "==2"), ("satisfies", "2", "@ file:///x"))
    assert set(answers.values()) == {"maybe"}


def test_specifiers_that_share_a_version_are_never_called_disjoint(packaging, ask):
    sets = {
        s: set(packaging.specifiers.SpecifierSet(s).filter(VERSIONS, prereleases=True))
        for s in SPECIFIERS
    }
    answers = ask(*(("disjoint", *pair) for pair in itertools.product(SPECIFIERS, repeat=2)))
    disjoint = [question[1:] for question, answer in answers.items() if answer == "yes"]
    assert ("<2", ">=2.7") in disjoint
    assert not [(one, other) for one, other in disjoint if sets[one] & sets[other]]


@pytest.mark.parametrize("system", SYSTEMS, ids=lambda system: system[1])
def test_markers_hold_alike(packaging, ask, system):
    names = ["os_name", "sys_platform", "platform_system", "platform_machine"]
    values = dict(zip(names, system[3:], strict=True), platform_python_implementation="CPython")
    values |= {"python_full_version": system[0], "python_version": system[0].rpartition(".")[0]}

    def expect(marker, extra, *_):
        return in_words(packaging.markers.Marker(marker).evaluate({**values, "extra": extra}))

    forms = ["{} and {} or {}", "{} and ({} or {})", "(({}) or {})and {}"]
    triples = list(itertools.combinations(TESTS, 3))
    markers = TESTS + [form.format(*triple) for form in forms for triple in triples]
    questions = (("marker", m, extra, *system[:3]) for m in markers for extra in ("", "and-cuda"))
    assert not differences(ask(*questions), expect)


def test_a_marker_about_what_is_unknown_may_hold(ask):
    markers = ['platform_release >= "6"', "sys_platform ==", "(" * 1000]
    answers = ask(*(("marker", marker, "", "3.12.1", "linux", "x86_64") for marker in markers))
    assert set(answers.values()) == {"maybe"}


def test_requirements_are_split_alike(packaging, ask, rig):
    site = next(rig("trainers-python").glob("lib/*/site-packages"))
    texts = {
        text for each in metadata.distributions(path=[str(site)]) for text in each.requires or []
    }
    texts |= {"Torch[Opt_Einsum , b] (>=2.4, <3) ; os_name=='nt'", "a.b_c @ https://x/a;b.whl"}
    for (_, text), answer in ask(*(("requirement", text) for text in sorted(texts))).items():
        try:
            expected = packaging.requirements.Requirement(text)
        except packaging.requirements.InvalidRequirement:
            continue
        name, extras, specifier, marker = answer.split("\t")
        assert name == packaging.utils.canonicalize_name(expected.name), text
        assert set(filter(None, extras.split(","))) == set(
            map(packaging.utils.canonicalize_name, expected.extras)
        )
        assert packaging.specifiers.SpecifierSet(specifier) == expected.specifier, text
        assert (packaging.markers.Marker(marker) if marker else None) == expected.marker, text
