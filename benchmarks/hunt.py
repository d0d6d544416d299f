"""Hunt for wrong answers: random problems against mpmath on the original formula.

    python benchmarks/hunt.py [--problems 2900] [--seed 0] [--family logs] [--jobs 2] [--verbose]

One problem in four is derived with its explicit inequality. One in twenty is also restated, and
another has true and perturbed claims checked. The oracle and the families are in tests/oracle.
Ctrl-C prints the table so far. The exit status is 1 after a crash, a hang or a wrong answer. A
proof that the kernel rejects counts as a crash, and an alarm of the tripwire as a wrong answer.
"""

import argparse
import contextlib
import faulthandler
import gc
import itertools
import multiprocessing
import re
import signal
import sys
import time
import traceback
from collections import Counter, defaultdict
from collections.abc import Iterator
from multiprocessing.connection import Connection, wait
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from oracle.families import FAMILIES, LENSES, problem
from oracle.trials import Trial, call, takes_claims, try_claims, try_derive, try_restated

RESULTS = ("right", "undecided", "refused", "crashed", "wrong")
#: How many times slower than its CPU time a problem may run before it counts as a hang.
SLOWEST = 10
#: Problems to a worker. Its caches grow, so it is then replaced.
LIFETIME = 500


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


def serve(connection: Connection, options: argparse.Namespace) -> None:
    """Examine each problem that is sent. A hang ends the process, with a traceback."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # As on the command line. By default, collections take a tenth of the time.
    gc.freeze()
    gc.set_threshold(100_000)
    # The timer counts CPU time, and its signal ends even a loop that never returns to Python.
    faulthandler.register(signal.SIGPROF, chain=True)
    with contextlib.suppress(EOFError):
        while True:
            job = connection.recv()
            signal.setitimer(signal.ITIMER_PROF, options.patience)
            connection.send(examine(*job, options))


class Worker:
    """A process and the problem that it has in hand."""

    def __init__(self, options: argparse.Namespace) -> None:
        context = multiprocessing.get_context("spawn")
        self.connection, other = context.Pipe()
        self.process = context.Process(target=serve, args=(other, options), daemon=True)
        self.process.start()
        other.close()
        self.patience, self.taken = options.patience, 0

    def take(self, job: tuple[str, int]) -> None:
        self.job, self.taken = job, self.taken + 1
        # A deadlock uses no CPU time, so the clock has a say too, with room for a loaded machine.
        self.due = time.monotonic() + SLOWEST * self.patience
        self.connection.send(job)

    def outcome(self) -> tuple[list, Counter] | None:
        """None while the problem is still being examined."""
        if self.connection.poll():
            with contextlib.suppress(EOFError, ConnectionError):
                return self.connection.recv()
            self.process.join()
            note = f"the process ended with status {self.process.exitcode}"
            if self.process.exitcode == -signal.SIGPROF:
                note = f"no end after {self.patience:g} s of CPU time"
        elif time.monotonic() > self.due:
            self.stop()
            note = f"no end after {SLOWEST * self.patience:g} s on the clock"
        else:
            return None
        return [(self.job[0], "crashed", [note])], Counter()

    def stop(self) -> None:
        self.process.kill()
        self.process.join()


def examined(jobs: Iterator, options: argparse.Namespace) -> Iterator[tuple]:
    """(family, seed, trials, counts) for each problem, as the workers finish."""
    workers = []
    for job in itertools.islice(jobs, options.jobs):
        workers.append(Worker(options))
        workers[-1].take(job)
    while workers:
        wait([worker.connection for worker in workers], timeout=1)
        for worker in list(workers):
            if (outcome := worker.outcome()) is None:
                continue
            yield *worker.job, *outcome
            workers.remove(worker)
            job = next(jobs, None)
            if job is None or worker.taken == LIFETIME:
                worker.stop()
            if job is not None:
                workers.append(worker if worker.process.is_alive() else Worker(options))
                workers[-1].take(job)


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
    parser.add_argument("--jobs", type=int, default=1, help="how many processes to use")
    parser.add_argument("--timeout", type=float, default=30)
    parser.add_argument("--patience", type=float, default=180, help="CPU seconds that make a hang")
    parser.add_argument("--verbose", action="store_true", help="show undecided problems too")
    options = parser.parse_args()
    if options.jobs < 1 or options.patience <= 0:
        parser.error("--jobs and --patience must be positive")
    # A job that a shell puts in the background starts with Ctrl-C ignored.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    families = options.family or list(FAMILIES)
    pairs = ((family, seed) for seed in itertools.count(options.seed) for family in families)
    jobs = itertools.islice(pairs, options.problems)
    results, reasons, counts = defaultdict(Counter), Counter(), Counter()
    with contextlib.suppress(KeyboardInterrupt):
        for family, seed, trials, tally in examined(jobs, options):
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
