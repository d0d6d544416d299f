"""The engine's speed in CPU time: as a process, against z3, and on large random bounds.

    python benchmarks/engine.py [process] [z3] [large]

One unit is the CPU time of `python -c "import sympy"`.
"""

import multiprocessing
import os
import random
import resource
import statistics
import subprocess
import sys
import time
import tomllib
from functools import partial
from pathlib import Path

import z3
from sympy.core.cache import clear_cache

import symrates
from symrates.growth.exponents import NEGATIVE, NULL, POSITIVE, Junction, RationalFunction

CORPUS = Path(__file__).parents[1] / "tests" / "corpus"
Z3_CAP = 10


def process_time(*arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        [sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def unit():
    return statistics.median(process_time("-c", "import sympy") for _ in range(7))


def timed(call, repeats=3):
    """The median CPU time and the result. SymPy's cache is emptied before each call."""
    times = []
    for _ in range(repeats):
        clear_cache()
        start = time.process_time()
        try:
            result = call()
        except symrates.Undecided as error:
            result = error.derivation
        times.append(time.process_time() - start)
    return statistics.median(times), result


def whole_process():
    derive = ("-m", "symrates", "derive")
    pairs = [
        (process_time(*derive, "--case", "improved"), process_time("-c", "import sympy"))
        for _ in range(15)
    ]
    ours, one = map(statistics.median, zip(*pairs, strict=True))
    print(f"one unit: {one:.3f} s\nderive --case improved: {ours / one:.2f} units")
    files = {path.stem: process_time(*derive, str(path)) for path in CORPUS.glob("*/*.toml")}
    slowest = max(files, key=files.get)
    print(f"slowest corpus file as a process: {slowest}, {files[slowest] / one:.2f} units")


def elimination_problems(derivation):
    """`exists tuning: every term <= t`, from the same reduced inequalities as ours."""
    certificate = derivation.cases[0].certificate
    parameters = [z3.Real(f"p{i}") for i in range(len(certificate.generators))]
    unknowns = {}

    def polynomial(p):
        return z3.Sum(
            [
                z3.Product(
                    [z3.RealVal(str(c))]
                    + [x for x, k in zip(parameters, powers, strict=True) for _ in range(k)]
                )
                for powers, c in p.terms()
            ]
        )

    def region(r):
        if isinstance(r, Junction):
            return (z3.And if r.every else z3.Or)([region(member) for member in r.members])
        return z3.And([has_sign(polynomial(f.polynomial), signs) for f, signs in r.items()])

    def has_sign(value, signs):
        tests = {NEGATIVE: value < 0, NULL: value == 0, POSITIVE: value > 0}
        return z3.Or([test for sign, test in tests.items() if sign & signs])

    def exponent(e):
        if not isinstance(e, RationalFunction):
            return z3.RealVal(str(e))
        return polynomial(e.num) if e.den.is_one() else polynomial(e.num) / polynomial(e.den)

    def form(f):
        logs = (1 if v.kind == "level" else unknowns.setdefault(v, z3.FreshReal()) for v in f)
        return z3.Sum([exponent(e) * log for e, log in zip(f.values(), logs, strict=True)] + [0])

    def holds(c):
        if isinstance(c, Row):
            return form(c.form) <= 0
        return z3.Or([z3.And([holds(member) for member in a]) for a in c.alternatives])

    # A min in an exponent gives one program for each of its sides.
    cells = [cell for case in derivation.cases for cell in case.certificate.cells]
    for program in dict.fromkeys(program for cell in cells for program in cell.programs):
        body = [form(term.form) <= z3.Real("t") for term in program.terms]
        body += [holds(c) for c in (*program.require, *program.facts)]
        yield z3.And(region(certificate.assume), z3.Exists(list(unknowns.values()), z3.And(body)))


def eliminate(derivation, results):
    goals = list(elimination_problems(derivation))
    resource.setrlimit(resource.RLIMIT_CPU, (Z3_CAP + 1, Z3_CAP + 1))
    start = time.process_time()
    for goal in goals:
        z3.With("qe", qe_nonlinear=True)(goal)
    results.put(time.process_time() - start)
    results.close()
    results.join_thread()
    os._exit(0)


def z3_time(derivation):
    """In a child process, because the tactic does not always heed a timeout."""
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(target=eliminate, args=(derivation, results))
    child.start()
    child.join()
    return min(Z3_CAP, results.get()) if child.exitcode == 0 else Z3_CAP


def against_z3():
    ratios = []
    for path in sorted(CORPUS.glob("power/*.toml")):
        entries = tomllib.loads(path.read_text())
        del entries["claim"]
        ours, derivation = timed(lambda entries=entries: symrates.derive(**entries), 5)
        theirs = z3_time(derivation)
        ratios.append(theirs / ours)
        print(f"{path.stem:42} symrates {ours:6.3f} s   z3 {theirs:6.3f} s   {ratios[-1]:7.2f}x")
    print(f"geometric mean: {statistics.geometric_mean(ratios):.2f}x")


def random_bound(rng, tuned, terms, parameters, share=1 / 3):
    """Each symbol has a rising and a falling term. `share` of the exponents hold a parameter."""
    symbols, names = [f"x{i}" for i in range(tuned)], "abc"[:parameters]

    def size():
        number = rng.choice(["1", "2", "3", "1/2", "3/2"])
        forms = [f"{number}*{rng.choice(names)}", f"{number} + {rng.choice(names)}"]
        return rng.choice(forms) if rng.random() < share else number

    def term(signs):
        factors = [f"{x}^({sign}({size()}))" for x, sign in signs.items()]
        return "*".join([*factors, f"n^(-({size()}))"])

    fixed = [term({x: sign}) for x in symbols for sign in "+-"]
    mixed = [
        term({x: rng.choice("+-") for x in rng.sample(symbols, rng.randint(2, tuned))})
        for _ in range(terms - len(fixed))
    ]
    return " + ".join(fixed + mixed), symbols


def product_of_sums(rng):
    factors = (
        f"({rng.choice('xy')}^{rng.randint(1, 4)} + "
        f"n^(-{rng.choice(['1', '2', 'a', '1/2'])})/{rng.choice('xy')}^{rng.randint(1, 4)})"
        for _ in range(20)
    )
    return "*".join(factors), ["x", "y"]


def large_bounds(count=8):
    one = unit()
    families = {
        f"{tuned} tuned, {terms} terms, {parameters} parameters in 1/{rarity} of the exponents": (
            partial(random_bound, tuned=tuned, terms=terms, parameters=parameters, share=1 / rarity)
        )
        for tuned, terms, parameters in ((3, 12, 2), (4, 20, 2), (3, 12, 3))
        for rarity in (6, 3)
    }
    families["product of 20 two-term sums"] = product_of_sums
    for name, make in families.items():
        runs = []
        for seed in range(count):
            bound, tune = make(random.Random(seed))
            runs.append(timed(lambda b=bound, t=tune: symrates.derive(b, tune=t, scale="n"), 1))
        units = [seconds / one for seconds, _ in runs]
        print(
            f"{name}: median {statistics.median(units):.1f} units, worst {max(units):.1f}, "
            f"undecided {sum(bool(d.gaps) for _, d in runs)} of {count}, "
            f"cases {[len(d.cases) for _, d in runs]}, units {[round(u, 1) for u in units]}"
        )


if __name__ == "__main__":
    parts = {"process": whole_process, "z3": against_z3, "large": large_bounds}
    symrates.derive(symrates.load("improved"))  # imports are timed under "process"
    for part in sys.argv[1:] or parts:
        parts[part]()
