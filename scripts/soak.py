"""Runs all physics at once, on two ranks and with staging, and fails if memory, files or threads keep growing.

soak.py NATAL [--minutes 3] [section.key=value ...] [flags of natal run ...]
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

PROBLEM = Path(__file__).resolve().parents[1] / "tests" / "simulation" / "format_1" / "problem.toml"
# A refined region wanders, so that blocks come and go while the mesh keeps its size. Rays are short, or their queues
# would grow with the ionised region.
WANDERING = "abs(x - mod(0.4 * pc + 3000 * km * t, 2 * pc)) < dx && hypot(y - pc / 2, z - pc / 2) < 0.1 * pc"
SETTINGS = ["mesh.cells=[64,32,32]", "mesh.block=[8,8,8]", f"refine.when={WANDERING}", "rays.length=0.15 * pc"]
SETTINGS += ["time.steps=100000000", "output.checkpoint_steps=20"]
OUTPUT = ["output.checkpoints_kept=2", "--stage-every", "1", "--stage-memory", "8MB"]
SAMPLES = 20
# Between the medians of the second quarter of the run and of the last. Writing a checkpoint takes a thread and a file.
GROWTH, SLACK = 0.02, 2


def ranks_of(launcher: int) -> list[Path]:
    children = (path.read_text().split() for path in Path(f"/proc/{launcher}/task").glob("*/children"))
    return [Path("/proc", child) for some in children for child in some]


def gpu_megabytes(ranks: list[Path]) -> float:
    if not shutil.which("nvidia-smi"):
        return 0
    query = ["nvidia-smi", "--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits"]
    used = dict(re.findall(r"(\d+), (\d+)", subprocess.run(query, capture_output=True, text=True).stdout))
    return sum(int(used.get(rank.name, 0)) for rank in ranks) * 2**20 / 1e6


def resources(ranks: list[Path]) -> dict[str, float]:
    """Summed over the ranks."""

    def status(name: str) -> int:
        return sum(int((rank / "status").read_text().split(f"{name}:")[1].split()[0]) for rank in ranks)

    kinds = {"heap MB": "RssAnon", "shared MB": "RssShmem", "code MB": "RssFile"}
    return {
        **{title: status(name) * 1024 / 1e6 for title, name in kinds.items()},
        "peak MB": status("VmHWM") * 1024 / 1e6,
        "GPU MB": gpu_megabytes(ranks),
        "files": sum(len(list((rank / "fd").iterdir())) for rank in ranks),
        "threads": status("Threads"),
    }


def progress(history: Path) -> dict[str, float]:
    lines = history.read_text().splitlines() if history.exists() else []
    row = dict(zip(lines[0].split(","), lines[-1].split(","), strict=False)) if len(lines) > 1 else {}
    return {name: float(row.get(name, 0)) for name in ("step", "cells", "stars")}


def watch(run: subprocess.Popen[bytes], folder: Path, seconds: float) -> list[dict[str, float]]:
    rows: list[dict[str, float]] = []
    start = time.monotonic()
    for sample in range(1, SAMPLES + 1):
        time.sleep(max(0, start + sample * seconds / SAMPLES - time.monotonic()))
        if run.poll() is not None:
            sys.exit("the run ended early")
        row = {"seconds": time.monotonic() - start, **progress(folder / "history.csv"), **resources(ranks_of(run.pid))}
        if not rows:
            print(*(f"{title:>9}" for title in row))
        print(*(f"{value:9.{int('MB' in title)}f}" for title, value in row.items()), flush=True)
        rows.append(row)

    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("natal")
    parser.add_argument("--minutes", type=float, default=3)
    options, extra = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "run")
        command = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2", options.natal, "run", str(PROBLEM)]
        command += [*SETTINGS, *extra, *OUTPUT, "--stage", f"{scratch}/contact", "--out", str(folder)]
        with subprocess.Popen([*command, "--wall-time", str(options.minutes + 0.03)]) as run:
            rows = watch(run, folder, 60 * options.minutes)
    if run.returncode != 0:
        sys.exit("the run failed")
    quarter = SAMPLES // 4
    if rows[quarter]["step"] < 60:  # the heap settles over the first checkpoints
        sys.exit("too few steps to tell; run for longer, and alone on the GPU")
    for name in ("peak MB", "GPU MB", "files", "threads"):
        early, late = (median(row[name] for row in part) for part in (rows[quarter : 2 * quarter], rows[-quarter:]))
        if late > (1 + GROWTH) * early + SLACK:
            sys.exit(f"{name} grew from {early:.0f} to {late:.0f}")
    print("no growth")


main()
