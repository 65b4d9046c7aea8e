"""Time whole processes on seeded synthetic workloads, taking turns, and print a Markdown table.

python -m benchmarks.run [--rival PATH] [--runs N] [--seed N] [--only TEXT]     (Linux or macOS)
"""

import argparse
import os
import re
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
SURVEYS = ("video", "stills", "school")  # from make_workload.py; the others are make_shapes.py's
GROUPS = 200
FASTER_COCO_EVAL = """
import sys
from faster_coco_eval import COCO, COCOeval_faster
truth = COCO(sys.argv[2])
run = COCOeval_faster(truth, truth.loadRes(sys.argv[1]), "bbox")
run.evaluate()
run.accumulate()
run.summarize()
"""


class Case(NamedTuple):
    options: str
    kind: str
    truth_boxes: int
    peer: str | None  # the options of `viame score` for the same job; None if it cannot do it

    def __str__(self) -> str:
        return f"`{self.options}`, {self.kind}, {self.truth_boxes:,}"


SCORES, FILES = "all --per-class --threshold 0 --json", "all --per-class --threshold 0 -o out"
PRINTED = "--per-class"
WRITTEN = "--per-class -o metrics.json --output-plots plots --output-matches matches.json"
CASES = [
    Case("all -o out", "video", 100_000, WRITTEN),
    Case("all -o out", "stills", 100_000, WRITTEN),
    Case(FILES, "video", 100_000, WRITTEN),
    Case(SCORES, "video", 100_000, PRINTED),
    Case(SCORES, "stills", 100_000, PRINTED),
    Case(SCORES, "school", 100_000, PRINTED),
    Case(SCORES, "raw", 4_000, PRINTED),
    Case(SCORES, "tiny", 50_000, PRINTED),
    Case(SCORES, "tiny", 300_000, PRINTED),
    Case(SCORES, "tiny", 1_000_000, None),
    Case("all --json", "stills", 20_000, None),
    Case("all --json --by group", "stills", 20_000, None),
    Case('score(results, truth, "prc", jobs=None)', "memory", 17_500, ""),
    Case("Evaluator", "masks", 10_000, ""),
    Case(f"{SCORES} --match polygon", "tagged", 150_000, f"{PRINTED} --match-mode polygon"),
    Case("prc --json", "coco", 7_000, ""),
    Case("sweep --json", "video", 20_000, f"{PRINTED} --sweep-thresholds"),
    Case(SCORES, "video", 1_000_000, PRINTED),
    Case("all --json", "allclasses", 50_000, None),
    Case(SCORES, "allclasses", 50_000, None),
    Case("sweep --json", "allclasses", 50_000, None),
    Case("sweep --match distance --max-distance 35 --json", "colony", 20_000, None),
    Case("prc --per-class --json", "classes300", 100_000, None),
    Case("prc --per-class -o out", "classes300", 100_000, None),
    Case("all --json", "cvat", 100_000, None),
    Case("all --json", "yolo", 100_000, None),
    Case("all -o out", "models", 100_000, None),
]


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # of the largest process


def workload(case: Case, seed: int) -> list[Path]:
    folder = WORKLOADS / f"{case.kind}-{case.truth_boxes}-{seed}"
    if not folder.exists():
        draft = folder.with_suffix(".part")
        script = "make_workload.py" if case.kind in SURVEYS else "make_shapes.py"
        words = [case.kind, str(case.truth_boxes), draft, "--seed", str(seed)]
        subprocess.run([sys.executable, PROJECT / "benchmarks" / script, *words], check=True)
        draft.rename(folder)
    return [*sorted(folder.glob("computed*")), *folder.glob("truth*")]


def metadata(inputs: list[Path]) -> Path:
    """A table that deals the images of some VIAME CSV files into `GROUPS`."""
    path = inputs[0].with_name("groups.csv")
    files = [file for side in inputs for file in (side.glob("*.csv") if side.is_dir() else [side])]
    lines = (line for file in files for line in file.read_text().splitlines() if line[0] != "#")
    images = sorted({line.split(",")[1] for line in lines})
    rows = (f"{image},g{number % GROUPS}\n" for number, image in enumerate(images))
    path.write_text("image,group\n" + "".join(rows))
    return path


def commands(case: Case, rival: Path | None, seed: int) -> dict[str, list]:
    if case.kind in ("memory", "masks"):
        script = PROJECT / "benchmarks" / "in_memory.py"
        job = [case.kind, str(case.truth_boxes), str(seed)]
        found = {"ours": [sys.executable, script, "viame_score", *job]}
        if rival:
            found["peer"] = [rival.absolute().with_name("python"), script, "faster_coco_eval", *job]
        return found
    inputs = workload(case, seed)
    found = {"ours": [OURS, *case.options.split(), *inputs]}
    if "--by" in case.options:
        found["ours"] += ["--metadata", metadata(inputs)]
    if rival and case.kind == "coco":
        found["peer"] = [rival.absolute().with_name("python"), "-c", FASTER_COCO_EVAL, *inputs]
    elif rival and case.peer is not None:
        found["peer"] = [rival.resolve(), "score", *inputs, *case.peer.split()]
    return found


def measure(command: list) -> Cost:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        log.seek(max(log.seek(0, os.SEEK_END) - 2000, 0))
        ending = log.read().decode(errors="replace")
        if status:
            sys.exit(f"{command[0]} failed:\n{ending}")
        if timed_itself := re.search(r"^seconds (\S+)$", ending, re.MULTILINE):
            seconds = float(timed_itself[1])
    return Cost(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def row(case: Case, rival: Path | None, runs: int, seed: int) -> list[str]:
    contenders = commands(case, rival, seed)
    turns = [{name: measure(words) for name, words in contenders.items()} for _ in range(runs)]
    costs = {
        name: Cost(*map(statistics.median, zip(*(turn[name] for turn in turns), strict=True)))
        for name in contenders
    }

    def cell(name: str) -> str:
        return "{:.2f} s, {:,.0f} MB".format(*costs[name]) if name in costs else ""

    ratio = f"{costs['peer'].seconds / costs['ours'].seconds:.1f}" if "peer" in costs else ""
    return [str(case), cell("ours"), cell("peer"), ratio]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rival", type=Path, help="the viame program of install_rival.sh")
    parser.add_argument("--runs", type=int, default=3, help="the median of so many is shown")
    parser.add_argument("--seed", type=int, default=0, help="of the workloads")
    parser.add_argument("--only", default="", help="run the cases whose names hold this text")
    options = parser.parse_args()
    print("| Work and true boxes | viame-score | Peer | Its time over ours |\n|---|---|---|---|")
    for case in CASES:
        if options.only in str(case):
            cells = row(case, options.rival, options.runs, options.seed)
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
