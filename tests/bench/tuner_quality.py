"""Judges the tuner: it tunes under bursts of load, and its picks are timed again in quiet.

Each run tunes twice, into new databases: as it is, and with poor defaults planted in a copy of
aktune. Exits with 1 if a target is missed.

    POCL_AFFINITY=1 python3 tests/bench/tuner_quality.py build/aktune
"""

import argparse
import contextlib
import json
import random
import statistics
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

WORST_PICK, WORST_CLAIM, PLANTED_GAIN = 0.97, 0.10, 1.1

# The templates are text in the program, and each pair has one length. Both devices lose their
# streaming stores.
PLANTS = [
    (b"return device.cache_bytes // 2 end", b"return device.cache_bytes << 9 end"),
    (b"device.cache_bytes and 1 or 0", b"device.cache_bytes and 0 or 0"),
]


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("aktune", type=Path)
    parser.add_argument("--device", default="all")
    parser.add_argument("--types", default="i32")
    parser.add_argument("--shapes", default="2^26,2^20,2^16")
    parser.add_argument("--budget", type=float, default=60, help="in seconds")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--repeats", type=int, default=5, help="of each `aktune bench`")
    return parser.parse_args()


@contextlib.contextmanager
def bursts_of_load(seed: int) -> Iterator[None]:
    """One or two processes spin, or copy memory, for about a third of the time."""
    dice, is_over = random.Random(seed), threading.Event()
    loads = ["while True: pass", "a = bytes(1 << 27)\nwhile True: bytearray(a)"]

    def come_and_go() -> None:
        while not is_over.wait(dice.uniform(1, 9)):
            commands = dice.choices(loads, k=dice.randint(1, 2))
            hogs = [subprocess.Popen([sys.executable, "-c", each]) for each in commands]
            is_over.wait(dice.uniform(0.5, 4.5))
            for hog in hogs:
                hog.kill()
                hog.wait()

    thread = threading.Thread(target=come_and_go)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()


def plant_poor_defaults(aktune: Path, folder: Path) -> Path:
    program = aktune.read_bytes()
    for good, poor in PLANTS:
        if program.count(good) != 1:
            sys.exit(f"{good!r} is not in aktune exactly once; update PLANTS")
        program = program.replace(good, poor)
    planted = folder / "aktune"
    planted.write_bytes(program)
    planted.chmod(0o755)
    return planted


def ask(aktune: Path, *words: object) -> Any:
    command = [aktune.resolve(), *map(str, words), "--json"]
    done = subprocess.run(command, check=False, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def true_gain(aktune: Path, row: dict[str, Any], repeats: int) -> float:
    if row["algorithm"] == row["default_algorithm"]:
        return 1
    element, _, shape = row["problem"].split()
    problem = ("--device", row["device"], "--type", element, "--shape", shape)
    pair = ("--algorithm", row["default_algorithm"], "--algorithm", row["algorithm"])
    timings = (
        ask(aktune, "bench", *problem, *pair, "--budget", 0.5) for _ in range(repeats)
    )
    return statistics.median(old["seconds"] / new["seconds"] for old, new in timings)


def judge_run(
    aktune: Path, given: argparse.Namespace, seed: int, planted: bool
) -> bool:
    shapes, budget = (
        ("2^24", given.budget / 2) if planted else (given.shapes, given.budget)
    )
    problems = ("--device", given.device, "--types", given.types, "--shapes", shapes)
    with tempfile.TemporaryDirectory() as folder, bursts_of_load(2 * seed + planted):
        rows = ask(
            aktune, "tune", *problems, "--budget", budget, "--db", Path(folder, "db")
        )
    all_met = True
    for row in rows:
        gain = true_gain(aktune, row, given.repeats)
        misses = [
            name
            for name, is_missed in [
                ("slower", gain < WORST_PICK),
                ("claim", abs(row["gain"] / gain - 1) > WORST_CLAIM),
                ("not found", planted and gain < PLANTED_GAIN),
            ]
            if is_missed
        ]
        all_met &= not misses
        print(
            f"{seed:3} {'planted' if planted else '':8}{row['device']:9} {row['problem']:13} "
            f"{row['outcome']:10} {row['gain']:7.2f} {gain:7.2f}",
            *(f"MISSED: {name}" for name in misses),
            flush=True,
        )
    return all_met


def main() -> int:
    given = read_arguments()
    print("run         device    problem       outcome    claimed   quiet")
    with tempfile.TemporaryDirectory() as folder:
        programs = {
            False: given.aktune,
            True: plant_poor_defaults(given.aktune, Path(folder)),
        }
        met = [
            judge_run(program, given, seed, planted)
            for seed in range(1, given.runs + 1)
            for planted, program in programs.items()
        ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
