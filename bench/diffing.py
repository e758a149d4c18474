"""Times `zetrace diff`, and GNU diff on the logs of the same two runs."""

import json
from dataclasses import replace
from pathlib import Path

from .cases import Case, Variant
from .commands import Commands
from .process import BenchError, Command, run

DIFFERENT = (1,)
# Without its times, thread ids and device commands, GNU diff has few lines to report, which is its best case.
STEADY_LOG = r""""$0" log "$1" | grep -v '^[^ ]* \[device' | cut -d ' ' -f 3- | cut -d '<' -f 1 >"$2" """


def figures(commands: Commands, case: Case, baseline: Path) -> dict[str, float]:
    """`baseline` is the folder with the recording of the unchanged run."""
    changed, shuffled = (_record(commands, case, change, baseline) for change in ("one", "shuffled"))
    ours = run(Command((commands.zetrace, "diff", baseline, changed, "--format", "json")), statuses=DIFFERENT)
    (process,) = json.loads(ours.stdout)["processes"]
    if [change["count"] for change in process["changes"]] != [1] or process["problems"]:
        raise BenchError(f"diff did not find just the one change: {process}")
    unrelated = run(Command((commands.zetrace, "diff", baseline, shuffled)), statuses=DIFFERENT)
    for folder in (baseline, changed):
        run(Command(("sh", "-c", STEADY_LOG, commands.zetrace, folder, folder / "log")))
    gnu = run(Command(("diff", baseline / "log", changed / "log")), keep_stdout=False, statuses=DIFFERENT)
    return {
        "diff_s": ours.seconds,
        "diff_cpu_s": ours.cpu_seconds,
        "diff_mb": ours.peak_mb,
        "gnu_share": ours.seconds / gnu.seconds,
        "unrelated_s": unrelated.seconds,
    }


def _record(commands: Commands, case: Case, change: str, parent: Path) -> Path:
    folder = parent / change
    folder.mkdir()
    run(commands.command(replace(case, arguments=(*case.arguments, change)), Variant.ZETRACE), folder)
    return folder
