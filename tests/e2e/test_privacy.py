"""Credentials stay out of every form of a report, and people's names out of the Markdown form."""

import json

import pytest
from support.environments import Environment
from support.facts import ABSENT, saved_report, torch

SECRET = "k3Jd9sLq0aPz"
FORMS = [[], ["--verbose"], ["--json"], ["--markdown"]]
URLS = [
    f"https://me:{SECRET}@mirror.example/simple",
    f"https://me:a@b/{SECRET}@mirror.example/simple",
    f"https://{SECRET}@mirror.example/simple",
    f"https://dl.cloudsmith.io/{SECRET}/org/repo/python/simple/",
    f"https://pypi.fury.io/{SECRET}/org/",
    f"https://conda.anaconda.org/t/{SECRET}/org",
    f"https://mirror.example/simple?key={SECRET}",
]
CPU_TORCH = [torch(accelerator="cpu", toolkit=ABSENT, architectures=ABSENT)]
WHAT_IF = "--driver", "580", "--gpu", "8.6"


@pytest.mark.parametrize("url", URLS)
@pytest.mark.parametrize("variable", ["PIP_INDEX_URL", "UV_DEFAULT_INDEX", "GPUREADY_TORCH_INDEX"])
def test_an_index_variable_shows_no_credential(gpuready, tmp_path, variable, url):
    env = Environment.venv(tmp_path / "env")
    env.torch("2.14.1+cpu")
    for command in "doctor", "recommend":
        for form in FORMS:
            run = gpuready(command, "--python", env.prefix, *WHAT_IF, *form, env={variable: url})
            assert run.returncode < 2 and SECRET not in run.stdout + run.stderr
            assert form != ["--json"] or url.split(SECRET)[-1] + '"' in run.stdout


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("url", [*URLS, f"HF_TOKEN={SECRET}", f"me:{SECRET}@proxy:3128"])
def test_quoted_text_shows_no_credential(gpuready, cluster, nodes, url, form):
    stub = {"libcuda": f"/stubs/libcuda.so.1 {url}", "libcuda_kind": "stub"}
    saved = saved_report(variables={"PIP_INDEX_URL": url}, nvidia=stub)
    pasted = f"RuntimeError: CUDA error: out of memory, after reading {url}\n"
    nodes.set("n1", f"echo 'ssh: {url} failed' >&2; exit 255")
    for run in (
        gpuready("explain", "-", *form, input=saved),
        gpuready("explain", "-", *form, input=pasted),
        cluster("--hosts", "n1", *form),
    ):
        assert run.returncode == 1 and "***" in run.stdout and SECRET not in run.stdout


@pytest.mark.parametrize("words", [["explain"], ["doctor"], ["--tables"], ["cluster", "--hosts"]])
def test_an_error_shows_no_credential(gpuready, words):
    run = gpuready(*words, URLS[0])
    assert run.returncode == 2 and "***" in run.stderr and SECRET not in run.stderr


def markdown(gpuready, value, **system):
    """The Markdown form of a report that holds `value`, and what became of that."""
    report = saved_report(system=system, variables={"LD_PRELOAD": value}, builds=CPU_TORCH)
    page = gpuready("explain", "-", "--markdown", input=report).stdout
    again = gpuready("explain", "-", "--json", input=page).report
    assert again["cause"] == "cpu_build"
    return page, again["facts"]["variables"][0]["value"]["value"]


@pytest.mark.parametrize(
    "private, shown",
    [
        ("alice@node.corp.example", "USER@HOST"),
        ("(base) a.b-c@dgx-07:~$ ls", "(base) USER@HOST:~$ ls"),
        ("ssh alice@10.1.2.3 now", "ssh USER@HOST now"),
        ("/scratch/jdoe", "/scratch/DIR"),
        ("/scratch/jdoe/venv/bin/python -m pip", "/scratch/DIR/venv/bin/python -m pip"),
        ("/gpfs/lab/j/john.doe/train.py", "/gpfs/DIR/DIR/DIR/train.py"),
        ("/usr/lib:/work/jdoe/lib:/u/jdoe", "/usr/lib:/work/DIR/lib:/u/DIR"),
        ("file:///data/jdoe/a.whl", "file:///data/DIR/a.whl"),
        ("/var/tmp/torchinductor_jdoe", "/var/tmp/DIR"),
        ("/home/j/jdoe/x /home/CORP/jdoe", "/home/USER/x /home/USER"),
        ("/home/jdoe@corp.example/x", "/home/USER/x"),
        ("/nfs/home/jdoe/x", "/nfs/home/USER/x"),
        ("/mnt/c/Users/John Doe", "/mnt/c/Users/USER"),
        ("/mnt/c/Users/Jo van Dyk/x y", "/mnt/c/Users/USER/x y"),
        ("'/Users/Seán O'\\''Neil/x'", "'/Users/USER/x'"),
        ("/mnt/d/John Doe/envs/x", "/mnt/DIR/DIR/envs/x"),
        ('"C:\\Users\\John Doe" and D:\\jdoe\\venv', '"C:\\Users\\USER" and D:\\DIR\\venv'),
        ("\\\\wsl$\\Ubuntu\\home\\jdoe\\x", "\\\\wsl$\\Ubuntu\\home\\USER\\x"),
        ("/opt/account1-libs for Account1", "/opt/USER-libs for USER"),
    ],
)
def test_markdown_names_nobody(gpuready, private, shown):
    assert markdown(gpuready, private, user="account1")[1] == shown


def test_markdown_keeps_what_names_nobody(gpuready):
    public = (
        "/usr/local/cuda/lib64 /opt/conda/envs/a/lib /dev/nvidia0 C:\\Program Files\\NVIDIA "
        "https://download.pytorch.org/whl/cu128 pci@0000:01:00.0 memcpy@GLIBC_2.14 python@3.12 "
        "cudaFree@libcudart.so.12 image@sha256:0123 N/A /workspace/train.py 5 GB/s"
    )
    assert markdown(gpuready, public)[1] == public


@pytest.mark.parametrize(
    "user", ["torch", "pip", "cuda", "python", "install", "build", "state", "index", "cpu"]
)
def test_a_user_named_like_a_word_leaves_the_report_whole(gpuready, user):
    page, _ = markdown(gpuready, f"/scratch/{user}/x", user=user, home=f"/home/{user}")
    usual, _ = markdown(gpuready, "/scratch/jdoe/x", user="jdoe", home="/home/jdoe")
    assert "pip install" in page and "torch==" in page
    assert page == usual or user in ("cuda", "python")  # /scratch/cuda may well be the toolkit
    assert page.split("<details>")[0] == usual.split("<details>")[0]


def test_markdown_of_a_cluster_keeps_only_the_nodes_short_names(gpuready, cluster, nodes):
    nodes.set(
        "every", "echo 'ssh: connect to host n1.corp.example: Connection refused' >&2; exit 255"
    )
    page = cluster("--markdown", "--hosts", "alice@n1.corp.example,n2.ib.corp.example,bob@n[3-4]")
    assert not any(name in page.stdout for name in ("alice", "bob", "corp"))
    again = json.loads(gpuready("explain", "-", "--json", input=page.stdout).stdout)
    assert [node["host"] for node in again["nodes"]] == ["USER@n1", "n2", "USER@n3", "USER@n4"]
