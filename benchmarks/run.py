"""Time whole processes on seeded synthetic workloads, taking turns, and print a Markdown table.

python -m benchmarks.run [--rival PATH] [--runs N] [--only TEXT]      (Linux or macOS)
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

PROJECT = Path(__file__).resolve().parent.parent
WORKLOADS = PROJECT / "output" / "workloads"
OURS = Path(sys.executable).with_name("viame-score")


class Case(NamedTuple):
    options: str
    kind: str
    truth_boxes: int
    plain: bool = False  # whether to run the plain libraries, which are slow

    def __str__(self) -> str:
        return f"`{self.options}`, {self.kind}, {self.truth_boxes:,}"


CASES = [
    Case("all", "video", 100_000, plain=True),
    Case("all", "stills", 100_000),
    Case("all", "school", 100_000),
    Case("all --per-class", "video", 100_000),
    Case("all --per-class", "stills", 100_000),
    Case("all --per-class", "school", 100_000),
    Case("all --jobs 1", "video", 100_000),
    Case("sweep", "video", 20_000),
    Case("all", "video", 1_000_000),
]


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # of the largest process


def workload(case: Case) -> list[Path]:
    folder = WORKLOADS / f"{case.kind}{case.truth_boxes}"
    if not folder.exists():
        draft = folder.with_suffix(".part")
        script = PROJECT / "benchmarks" / "make_workload.py"
        subprocess.run(
            [sys.executable, script, case.kind, str(case.truth_boxes), draft], check=True
        )
        draft.rename(folder)
    return [folder / "computed", folder / "truth"]


def commands(case: Case, rival: Path | None) -> dict[str, list]:
    folders = workload(case)
    found = {"ours": [OURS, *case.options.split(), *folders, "--json"]}
    if rival:
        sweep = ["--sweep-thresholds"] if case.options == "sweep" else []
        found["rival"] = [rival.resolve(), "score", *folders, "--per-class", *sweep]
    if case.plain:
        found["plain"] = [sys.executable, "-m", "benchmarks.plain", *folders]
    return found


def measure(command: list) -> Cost:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        environment = os.environ | {"PYTHONPATH": str(PROJECT)}
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            log.seek(0)
            sys.exit(f"{command[0]} failed:\n{log.read()[-2000:].decode(errors='replace')}")
    return Cost(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def row(case: Case, rival: Path | None, runs: int) -> list[str]:
    contenders = commands(case, rival)
    turns = [{name: measure(words) for name, words in contenders.items()} for _ in range(runs)]
    costs = {
        name: Cost(*map(statistics.median, zip(*(turn[name] for turn in turns), strict=True)))
        for name in contenders
    }

    def cell(name: str) -> str:
        return "{:.2f} s, {:,.0f} MB".format(*costs[name]) if name in costs else ""

    faster = f"{costs['rival'].seconds / costs['ours'].seconds:.1f}\u00d7" if rival else ""
    return [str(case), cell("ours"), cell("rival"), faster, cell("plain")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rival", type=Path, help="VIAME's viame program")
    parser.add_argument("--runs", type=int, default=5, help="the median of so many is shown")
    parser.add_argument("--only", default="", help="run the cases whose names hold this text")
    options = parser.parse_args()
    print("| Work and truth boxes | viame-score | `viame score` | Faster by | Plain libraries |")
    print("|---|---|---|---|---|")
    for case in CASES:
        if options.only in str(case):
            print("|", " | ".join(row(case, options.rival, options.runs)), "|", flush=True)


if __name__ == "__main__":
    main()
