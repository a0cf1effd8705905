"""explain is ready only if nothing in the whole text goes against it."""

import json
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
RECORDINGS = Path(os.environ.get("GPUREADY_RECORDINGS", ROOT.parent / "shared/recordings"))
HEALTHY = (
    "PyTorch version: 2.4.0+cu121\nIs CUDA available: True\n"
    "GPU 0: NVIDIA A100-SXM4-40GB\nNvidia driver version: 535.129.03\n"
)
LOST = "NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus.\n"
CPU_BUILD = "AssertionError: Torch not compiled with CUDA enabled\n"

FAILURES = [
    "Traceback (most recent call last):",
    "ModuleNotFoundError: No module named 'flash_attn'",
    "ImportError: libfoo.so.1: Kann die Shared-Object-Datei nicht öffnen",
    "MemoryError",
    "[rank0]: ValueError: bad shape",
    'Exception in thread "main" java.lang.IllegalStateException: closed',
    "Error in py_call_impl(callable): it went wrong",
    "thread 'main' panicked at src/main.rs:4:5:",
    "panic: runtime error: index out of range",
    "error: could not compile the kernel",
    "ERROR 01-05 12:12:01 [core.py:842] the engine is dead",
    "2025-01-05 12:12:01,123 - trainer - ERROR - the step did not finish",
    'time=2025-01-05T12:12:01Z level=ERROR source=sched.go:4 msg="the runner stopped"',
    "F0105 12:12:01.123456 77 status.cc:12] bad state",
    "kernel.cu(12): error: identifier is undefined",
    "main: failed to load model",
    "srun: error: node1: task 0: Exited with exit code 1",
    "Process finished with exit code -1073741819 (0xC0000005)",
    "E   AssertionError: assert 1 == 2",
    "subprocess.TimeoutExpired: the command timed out",
    "make: *** [Makefile:12: all] Error 2",
    "[TRT] [E] 1: the engine was not built",
    "Training failed.",
    "Killed",
    "run.sh: line 3:  4242 Killed                  python train.py",
    "Illegal instruction",
    "terminate called after throwing an instance of 'c10::Error'",
    "free(): invalid pointer",
    "The kernel appears to have died. It will restart automatically.",
    "Then it crashes.",
    "Speicherzugriffsfehler (Speicherabzug geschrieben)",
    "Fehler in train(x): Objekt nicht gefunden",
    "Erreur de segmentation",
    "Violación de segmento",
    "Errore di segmentazione",
    "Falha de segmentação",
    "段错误 (核心已转储)",
    "已杀死",
    "エラー: モデルを読み込めません",
    "오류: 모델을 불러올 수 없습니다",
    "Ошибка сегментирования",
]


def explain(gpuready, text, *options):
    return gpuready("explain", "--json", "-", *options, input=text).report


def saved(gpuready, text, form="--json", *options):
    return gpuready("explain", form, "-", *options, input=text).stdout


@pytest.mark.parametrize("failure", FAILURES)
def test_a_failure_beside_a_healthy_header_is_never_ready(gpuready, failure):
    for text in (f"{HEALTHY}{failure}\n", f"{failure}\n{HEALTHY}"):
        report = explain(gpuready, text)
        assert (report["verdict"], report["cause"]) == ("undecided", "unknown")
    assert report["findings"][0]["evidence"][0]["source"] == "line 1"


def test_a_framework_that_is_asked_about_must_speak_for_itself(gpuready):
    assert explain(gpuready, "Using device: cuda\n")["verdict"] == "ready"
    assert explain(gpuready, "Using device: cuda\n", "--framework", "jax")["verdict"] == "undecided"


@pytest.mark.parametrize("form", ["--json", "--markdown"])
@pytest.mark.parametrize(
    ("beside", "verdict", "cause"),
    [
        (LOST, "not_ready", "gpu_lost"),
        (">>> torch.cuda.is_available()\nFalse\n", "not_ready", "unknown"),
        ("KeyError: 'labels'\n", "undecided", "unknown"),
        ("Ollama does not use the GPU.\n", "undecided", "unknown"),
        ("Here is the report that you asked for.\n", "ready", "ok"),
    ],
)
def test_text_beside_a_saved_report_counts(gpuready, form, beside, verdict, cause):
    ready = saved(gpuready, HEALTHY, form)
    for text in (beside + ready, ready + beside, ready + beside + ready):
        report = explain(gpuready, text)
        assert (report["verdict"], report["cause"]) == (verdict, cause)


def test_text_after_a_report_keeps_its_line_numbers(gpuready):
    ready = saved(gpuready, HEALTHY, "--markdown")
    evidence = explain(gpuready, ready + LOST)["findings"][0]["evidence"]
    assert evidence[0]["source"] == f"line {len(ready.splitlines()) + 1}"


def sort_keys(text):
    return json.dumps(json.loads(text), sort_keys=True, indent=1) + "\n"


@pytest.mark.parametrize(
    "join",
    [
        "".join,
        lambda reports: "[" + ",".join(reports) + "]",
        lambda reports: "".join(
            f"node{i}: {json.dumps(json.loads(each))}\n" for i, each in enumerate(reports)
        ),
        lambda reports: "two nodes:\n" + "".join(map(sort_keys, reports)),
    ],
    ids=["concatenated", "array", "labelled", "sorted"],
)
def test_every_saved_report_counts(gpuready, join):
    ready, lost, cpu = (saved(gpuready, text) for text in (HEALTHY, LOST, CPU_BUILD))
    assert explain(gpuready, join([ready, ready]))["verdict"] == "ready"
    assert explain(gpuready, join([ready, saved(gpuready, "hello")]))["verdict"] == "undecided"
    for reports in ([ready, lost, cpu], [lost, cpu, ready]):
        report = explain(gpuready, join(reports))
        assert report["verdict"] == "not_ready"
        assert [finding["code"] for finding in report["findings"]] == ["gpu_lost", "cpu_build"]


def test_a_report_that_is_cut_short_is_not_passed_over(gpuready):
    ready, lost = saved(gpuready, HEALTHY), saved(gpuready, CPU_BUILD)
    assert gpuready("explain", "-", input=ready + lost[:200]).returncode == 2
    assert explain(gpuready, f"{ready}and the other node:\n{lost[:200]}")["verdict"] != "ready"


def test_the_wording_of_a_report_is_not_read_as_a_log(gpuready):
    text = HEALTHY + "XGBoost version not compiled with GPU support\n"
    page = saved(gpuready, text, "--markdown", "--framework", "torch")
    assert explain(gpuready, page)["verdict"] == "ready"


def test_recordings_of_sound_machines_raise_no_alarm(gpuready):
    patterns = ["*/*.xml", "nvidia_gpu_exporter/*.txt", "gpud/lspci*", "gpud/nvidia-smi*"]
    paths = [path for pattern in patterns for path in RECORDINGS.glob(pattern)]
    if not paths:
        pytest.skip(f"there are no recordings in {RECORDINGS}")
    for path in paths:
        report = gpuready("explain", "--json", path).report
        alarms = [
            each
            for each in report["findings"]
            if each["code"] != "unknown" and each["severity"] != "note"
        ]
        assert report["verdict"] != "not_ready" and not alarms, path.name
