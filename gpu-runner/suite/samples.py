"""Records the sample runs that the dashboard offers: example configs, and traced programs."""

import datetime
import re
import shlex
import shutil
import sys
from pathlib import Path

import tracer
from reports import EXAMPLES, PROGRAMS, json_of

# The list of runs shows the files by name, newest first, so a "before" sorts after its "after" and
# becomes the base when both are ticked.

# The file, the example that it comes from, and the settings that are changed in that.
SAMPLES = [
    ("3-roofs", "roofs", {"name": "Roofs"}),
    ("4-ntt", "ntt-curves", {"name": "NTT on both curves"}),
    ("4-stark", "fri-commitment", {"name": "A FRI commitment and opening"}),
    ("5-transfer", "transfer-pinned", {"name": "Uploads: pageable against pinned"}),
    ("7-uploads-before", "transfer-busy-host", {"name": "Before: pageable uploads on a busy host"}),
    (
        "6-uploads-after",
        "transfer-busy-host",
        {"name": "After: pinned uploads on a busy host", "memory": "pinned"},
    ),
    ("9-prover-before", "pipeline-before", {"name": "Before: a prover with pageable uploads"}),
    ("8-prover-after", "pipeline-after", {"name": "After: a prover with a pool and overlap"}),
]

# The file, the argument of `programs/tracer_pipeline.cu`, and the run's name.
TRACES = [
    ("2-pipeline-before", "pageable", "Before: a pipeline with pageable uploads"),
    ("1-pipeline-after", "pinned", "After: a pipeline with pinned uploads"),
]
TRAINING = ("0-training", PROGRAMS / "ordinary" / "torch_augment.py", "Training in PyTorch")


def record(binary: Path, card: str, scratch: Path, out: Path) -> None:
    label = f"({card.removeprefix('NVIDIA ')}, {datetime.date.today()})"
    for folder in (scratch, out):
        folder.mkdir(parents=True, exist_ok=True)
    for name, example, changes in SAMPLES:
        text = (EXAMPLES / f"{example}.toml").read_text()
        for key, value in (changes | {"name": f"{changes['name']} {label}"}).items():
            text = re.sub(f"(?m)^{key} = .*", f'{key} = "{value}"', text)
        config, recording = scratch / f"{name}.toml", out / f"{name}.ridge"
        config.write_text(text)
        report = json_of(binary, "run", config, "--anonymous", "--out", recording)
        assert report["environment"]["device"] == "cuda", "a sample must come from the GPU"
        assert all(case["verified"] for case in report["measurements"]), report["warnings"]
        print(f"{recording.name}, {recording.stat().st_size:,} bytes: {report['headline']}")
    with tracer.set_up(binary, scratch) as bench:

        def trace(name: str, title: str, program: list[str], *options: str) -> None:
            named = ["--anonymous", "--name", f"{title} {label}"]
            # `--anonymous` hides a command's words, and so would the names of these sources.
            (starter := scratch / "start-sample.sh").write_text(f"exec {shlex.join(program)}")
            report = bench.trace(name, ["sh", str(starter)], *options, *named)
            shutil.copy(scratch / f"{name}.ridge", out)
            print(f"{name}.ridge: {report['headline']}")

        for name, memory, title in TRACES:
            trace(name, title, [str(scratch / "pipeline"), memory], "--profiler-api")
        name, script, title = TRAINING
        trace(name, title, [sys.executable, str(script)])
