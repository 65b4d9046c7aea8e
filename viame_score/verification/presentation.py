"""What `verify` prints and writes."""

import json
from importlib.metadata import version
from pathlib import Path

from viame_score.core.errors import counted
from viame_score.core.figures import records
from viame_score.core.metrics import EXACT, FACT, Metrics
from viame_score.core.names import EVERYTHING
from viame_score.core.outputs import writing
from viame_score.report import terminal
from viame_score.report.spreadsheet import to_csv
from viame_score.report.tables import Table
from viame_score.verification.verify import Verification

_GLOSSARY = Metrics()
_GLOSSARY.describe("ours", "Ours", EXACT, FACT, "")
_GLOSSARY.describe("stock", "Stock", EXACT, FACT, "")
_GLOSSARY.describe("agrees", "", "", FACT, "")


def to_text(done: Verification) -> str:
    """A table for each scorer of what was `done`: the overall values, and any that differ."""
    blocks = []
    for scorer, rows in done.table.groupby("scorer", sort=False):
        is_library = scorer in ("pycocotools", "motmetrics")
        title = f"{scorer} {version(scorer)}" if is_library else f"KWANT's {scorer}"
        shown = rows[(rows["class"] == EVERYTHING) | ~rows["agrees"] | (rows["metric"] == "ap")]
        values = shown.assign(agrees=shown["agrees"].map({True: "same", False: "DIFFERS"}))
        values = values.set_index(["class", "metric", "method"]).drop(columns="scorer")
        blocks.append(terminal.table_text(Table(title, values, _GLOSSARY)))
    count, wrong = len(done.table), int((~done.table["agrees"]).sum())
    if wrong:
        verdict = f"{counted(wrong, 'value differs', 'values differ')}, of {count:,} compared."
    else:
        verdict = f"All {count:,} values agree, overall and by class. -o writes them to verify.csv."
    signature = terminal.wrap_signature(terminal.printable(done.signature), terminal.WIDTH)
    return "\n\n".join([*blocks, verdict, "\n".join(signature)]) + "\n"


def to_json(done: Verification) -> str:
    """Every value that was compared in what was `done`."""
    content = {"agrees": done.agrees, "signature": done.signature, "notes": done.notes}
    return json.dumps(content | {"values": records(done.table)}, indent=2) + "\n"


def write(done: Verification, folder: Path, force: bool) -> list[Path]:
    """Write what was `done` into a `folder`; by `force`, even over files that are not ours."""
    with writing(done.inputs, force) as outputs:
        outputs.add(folder, "verify", [(Path("verify.csv"), to_csv(done.table)), *done.files])
    return outputs.written
