"""Judges the tuner: the pick of a budgeted run against that of an exhaustive search.

Both tune into new databases. Their picks and the untuned default are then timed together by
`aktune bench`. Exits with 1 if a target is missed.

    python3 tests/bench/tuner_quality.py build/aktune
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

WORST_LAG = 1.05  # Behind the exhaustive pick, or behind the default.
WORST_OVERRUN = 1.10


def read_arguments():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("aktune", type=Path)
    parser.add_argument("--device", default="opencl:0")
    parser.add_argument("--types", default="i32,f32")
    parser.add_argument("--shapes", default="2^16,2^20,2^26")
    parser.add_argument("--budget", type=float, default=120, help="in seconds")
    parser.add_argument(
        "--only-these",
        action="store_true",
        help="spend the budget on these problems, and not on those of a plain `aktune`",
    )
    parser.add_argument(
        "--exhaustive-budget",
        help="cuts that search short; it takes the best variant first",
    )
    parser.add_argument("--least-candidates", type=int, default=200)
    parser.add_argument("--repeats", type=int, default=5, help="of each `aktune bench`")
    parser.add_argument(
        "--keep",
        type=Path,
        help="a folder for the databases; an exhaustive search there goes on",
    )
    return parser.parse_args()


class Judge:
    def __init__(self, arguments, folder):
        self.arguments = arguments
        self.budgeted = folder / "budgeted.db"
        self.exhaustive = folder / "exhaustive.db"

    def aktune(self, database, *words):
        command = [self.arguments.aktune.resolve(), *words, "--db", database, "--json"]
        return json.loads(
            subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        )

    def timed_tune(self, database, *words):
        start = time.monotonic()
        self.aktune(database, "tune", *words)
        return time.monotonic() - start

    def tune(self):
        """Returns the seconds that the budgeted run and the exhaustive one took."""
        given = self.arguments
        these = [
            "--device",
            given.device,
            "--types",
            given.types,
            "--shapes",
            given.shapes,
        ]
        self.budgeted.unlink(missing_ok=True)
        budget = ["--budget", str(given.budget), *(these if given.only_these else [])]
        limit = ["--budget", given.exhaustive_budget] if given.exhaustive_budget else []
        return (
            self.timed_tune(self.budgeted, *budget),
            self.timed_tune(self.exhaustive, "--exhaustive", *limit, *these),
        )

    def candidates(self, database, element_type, shape):
        """How many algorithms were measured on this problem."""
        backend = self.arguments.device.partition(":")[0]
        return sum(
            len({row["algorithm"] for row in problem["measurements"]})
            for device in self.aktune(database, "export")["devices"]
            for problem in device["problems"]
            if device["backend"] == backend
            and problem.get("tuning", {}).get("label") == f"{element_type} add {shape}"
        )

    def compare(self, element_type, shape):
        """Returns the three picks, and the first one's time over each of the others'."""
        problem = [
            "--device",
            self.arguments.device,
            "--type",
            element_type,
            "--shape",
            shape,
        ]
        picks = [
            self.aktune(database, "explain", *problem)["algorithm"]
            for database in (self.budgeted, self.exhaustive, "")
        ]
        distinct = list(dict.fromkeys(picks))
        contestants = [word for pick in distinct for word in ("--algorithm", pick)]
        rounds = [
            [row["seconds"] for row in self.aktune("", "bench", *problem, *contestants)]
            for _ in range(self.arguments.repeats if len(distinct) > 1 else 1)
        ]
        lags = [
            statistics.median(
                seconds[0] / seconds[distinct.index(pick)] for seconds in rounds
            )
            for pick in picks[1:]
        ]
        return picks, lags


def judge_all(judge):
    given = judge.arguments
    spent, spent_exhaustively = judge.tune()
    met = spent <= WORST_OVERRUN * given.budget
    print(
        f"budgeted run {spent:.1f} s of {given.budget:g} s{'' if met else '  MISSED'}"
    )
    print(f"exhaustive search {spent_exhaustively:.1f} s\n")
    print("problem    tried     of  time/exhaustive  time/default")
    for element_type in given.types.split(","):
        for shape in given.shapes.split(","):
            tried = judge.candidates(judge.budgeted, element_type, shape)
            total = judge.candidates(judge.exhaustive, element_type, shape)
            picks, lags = judge.compare(element_type, shape)
            misses = "  MISSED: slower" if max(lags) > WORST_LAG else ""
            misses += "  MISSED: too few" if total < given.least_candidates else ""
            met &= not misses
            print(
                f"{element_type + ' ' + shape:<10} {tried:5} {total:6} {lags[0]:16.3f} "
                f"{lags[1]:13.3f}{misses}\n"
                f"  budgeted:   {picks[0]}\n  exhaustive: {picks[1]}",
                flush=True,
            )
    return met


def main():
    arguments = read_arguments()
    with tempfile.TemporaryDirectory() as folder:
        return 0 if judge_all(Judge(arguments, arguments.keep or Path(folder))) else 1


if __name__ == "__main__":
    sys.exit(main())
