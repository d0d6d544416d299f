"""Hunt for wrong answers: random problems against mpmath on the original formula.

    python benchmarks/hunt.py [--problems 2900] [--seed 0] [--family logs] [--verbose]

One problem in four is derived with its explicit inequality. One in twenty is also restated, and
another has true and perturbed claims checked. The oracle and the families are in tests/oracle.
Ctrl-C prints the table so far. The exit status is 1 after a crash, a hang or a wrong answer. A
proof that the kernel rejects counts as a crash, and an alarm of the tripwire as a wrong answer.
"""

import argparse
import contextlib
import itertools
import multiprocessing
import re
import sys
import time
import traceback
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from oracle.families import FAMILIES, LENSES, problem
from oracle.trials import Trial, call, takes_claims, try_claims, try_derive, try_restated

RESULTS = ("right", "undecided", "refused", "crashed", "wrong")


def kind_of(reason: str) -> str:
    """A reason without its formulas, so that like reasons count together."""
    words = re.findall(r"(?<!\S)[A-Za-z]{2,}(?=[,:;]?(?:\s|$))", reason)
    ignored = {"not", "decided", "where", "and", "or"}
    while words and words[0] in ignored:
        words.pop(0)
    return " ".join(words[:12])


def attempt(trial_of, *args, **options) -> Trial:
    try:
        return trial_of(*args, **options)
    except Exception:
        return Trial("crashed", [traceback.format_exc(limit=-3)])


def examine(family: str, seed: int, options: argparse.Namespace) -> tuple[list, Counter]:
    """(row of the table, result, notes) for each trial of one problem, and what was examined."""
    entries, counts, started = problem(family, seed), Counter(), time.process_time()
    lens = LENSES[family]
    explicit = {"explicit": True} if seed % 4 == 1 else {}
    trials = {family: attempt(try_derive, entries | explicit, lens, options.timeout, counts=counts)}
    if trials[family].result == "right":
        derivation = trials[family].derivation
        counts.update(f"{case.outcome} cases" for case in derivation.cases)
        if seed % options.every == 0 and "recursion" not in entries:
            trials["restated"] = attempt(try_restated, entries, derivation, lens, options.timeout)
        if (seed + 1) % options.every == 0 and takes_claims(entries, derivation):
            trials["claims"] = attempt(try_claims, entries, derivation, lens, options.timeout)
    counts["CPU seconds"] = time.process_time() - started
    return [(row, trial.result, trial.notes) for row, trial in trials.items()], counts


def examined(jobs: list, options: argparse.Namespace) -> Iterator[tuple[list, Counter]]:
    """Examine each problem in a worker process, which is replaced if it hangs."""
    done = 0
    while done < len(jobs):
        with multiprocessing.Pool(1) as pool:
            for family, seed in jobs[done:]:
                done += 1
                try:
                    yield pool.apply_async(examine, (family, seed, options)).get(options.patience)
                except multiprocessing.TimeoutError:
                    yield [(family, "crashed", [f"no end after {options.patience} s"])], Counter()
                    break


def summarise(results: dict[str, Counter], reasons: Counter, counts: Counter) -> None:
    table = {family: results[family] for family in FAMILIES if family in results}
    table["all"] = sum(table.values(), Counter())
    table |= {row: results[row] for row in ("restated", "claims")}
    print("\n| family | " + " | ".join(RESULTS) + " |\n" + "| --- " * 6 + "|")
    for row, tally in table.items():
        print(f"| {row} | " + " | ".join(str(tally[result]) for result in RESULTS) + " |")
    print("\nUndecided or refused, by reason:")
    for reason, count in reasons.most_common():
        print(f"{count:6} {reason}")
    print("\nExamined:", ", ".join(f"{n:.0f} {name}" for name, n in sorted(counts.items())))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--problems", type=int, default=2900)
    parser.add_argument("--seed", type=int, default=0, help="the first seed of each family")
    parser.add_argument("--family", action="append", choices=FAMILIES)
    parser.add_argument("--every", type=int, default=20, help="how often to restate and to check")
    parser.add_argument("--timeout", type=float, default=30)
    parser.add_argument("--patience", type=float, default=180, help="seconds that make a hang")
    parser.add_argument("--verbose", action="store_true", help="show undecided problems too")
    options = parser.parse_args()
    families = options.family or list(FAMILIES)
    pairs = ((family, seed) for seed in itertools.count(options.seed) for family in families)
    jobs = list(itertools.islice(pairs, options.problems))
    results, reasons, counts = defaultdict(Counter), Counter(), Counter()
    with contextlib.suppress(KeyboardInterrupt):
        for (family, seed), (trials, tally) in zip(jobs, examined(jobs, options), strict=True):
            counts.update(tally, problems=1)
            if counts["problems"] % 250 == 0:
                print(counts["problems"], "done", file=sys.stderr)
            for row, result, notes in trials:
                results[row][result] += 1
                if result in ("undecided", "refused") and row == family:
                    reasons[kind_of(notes[0])] += 1
                if result in ("crashed", "wrong") or (notes and options.verbose):
                    heading = f"{result} ({row}) {family}:{seed} {call(problem(family, seed))}"
                    print(heading, *notes, sep="\n    ", flush=True)
    summarise(results, reasons, counts)
    return int(any(tally["crashed"] + tally["wrong"] for tally in results.values()))


if __name__ == "__main__":
    sys.exit(main())
