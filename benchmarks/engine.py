"""The engine's speed in CPU time: as a process, against z3, and on large random bounds.

    python benchmarks/engine.py [process] [z3] [large] [--first-seed N] [--seeds N] [--only TEXT]

One unit is the CPU time of `python -c "import sympy"`.
"""

import argparse
import compileall
import gc
import itertools
import multiprocessing
import operator
import os
import random
import resource
import statistics
import subprocess
import sys
import time
import tomllib
from functools import partial, reduce
from pathlib import Path

import sympy as sp
import z3
from sympy.core.cache import clear_cache

import symrates

CORPUS = Path(__file__).parents[1] / "tests" / "corpus"
Z3_CAP = 10
# The search must end within this much of the default timeout.
SEARCH_SECONDS = 21
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def process_time(*arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        [sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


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
    # As after an install, even where PYTHONDONTWRITEBYTECODE is set.
    compileall.compile_dir(Path(symrates.__file__).parent, quiet=1)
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


def logs_of(node, problem, choices):
    """The log of a formula, in units of the log of the scale, as the largest of linear terms."""
    varying = {problem.scale_symbol, *problem.tune}
    if not node.free_symbols & varying:
        return [z3.RealVal(0)]
    if node == problem.scale_symbol:
        return [z3.RealVal(1 if problem.scale == node else -1)]
    if node.is_Symbol:
        return [z3.Real(f"log {node}")]
    members = [
        logs_of(member, problem, choices) for member in node.args[: 1 if node.is_Pow else None]
    ]
    if node.is_Add or isinstance(node, sp.Max):
        return [term for member in members for term in member]
    if node.is_Mul:
        return [z3.Sum(terms) for terms in itertools.product(*members)]
    if node.is_Pow and (len(members[0]) == 1 or node.exp.doit().is_nonnegative):
        return [real(node.exp, choices) * term for term in members[0]]
    if node.is_Pow:
        return [real(node.exp, choices) * largest(members[0])]
    return [-largest([-largest(member) for member in members])]


def largest(terms):
    return reduce(lambda a, b: z3.If(a >= b, a, b), terms)


def real(node, choices):
    """An exponent, or a condition on the parameters. `choices` picks a side of each min and max."""
    if node in choices:
        return real(choices[node], choices)
    if node.is_Rational or node.is_Symbol:
        return z3.Real(node.name) if node.is_Symbol else z3.RealVal(str(node))
    members = [real(member, choices) for member in node.args]
    if node.is_Pow:
        whole = z3.Product([members[0]] * abs(int(node.exp)))
        return whole if node.exp > 0 else 1 / whole
    if node.is_Relational:
        return COMPARISONS[node.rel_op](*members)
    return {sp.Add: z3.Sum, sp.Mul: z3.Product, sp.And: z3.And, sp.Or: z3.Or}[node.func](members)


def elimination_problems(problem):
    """`exists tuning: every term <= t`, in linear inequalities that are reduced beforehand."""
    formulas = [problem.bound.value, *(condition.value for condition in problem.require)]
    parameters = set(problem.parameters)
    extremes = {
        e for f in formulas for e in f.atoms(sp.Min, sp.Max) if e.free_symbols <= parameters
    }
    assume = [f.value for f in problem.assume if f.value.free_symbols <= parameters]
    assume += [sp.Gt(p, 0, evaluate=False) for p in parameters if p.is_positive]
    # A min in an exponent gives one problem for each of its sides.
    for sides in itertools.product(*(extreme.args for extreme in extremes)):
        choices = dict(zip(extremes, sides, strict=True))
        body = [term <= z3.Real("t") for term in logs_of(formulas[0], problem, choices)]
        for condition in formulas[1:]:
            pair = (logs_of(side, problem, choices) for side in condition.args)
            small, large = list(pair)[:: -1 if ">" in condition.rel_op else 1]
            body += [z3.Or([a <= b for b in large]) for a in small]
        unknowns = [z3.Real(f"log {x}") for x in problem.tune]
        yield z3.And(*(real(c, choices) for c in assume), z3.Exists(unknowns, z3.And(body)))


def eliminate(derivation, results):
    goals = list(elimination_problems(derivation.problem))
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


def large_bounds(seeds, only):
    """The timeout counts wall time, so it is raised, and the CPU time is held against it here."""
    families = {
        f"{tuned} tuned, {terms} terms, {parameters} parameters in 1/{rarity} of the exponents": (
            partial(random_bound, tuned=tuned, terms=terms, parameters=parameters, share=1 / rarity)
        )
        for tuned, terms, parameters in ((3, 12, 2), (4, 20, 2), (3, 12, 3))
        for rarity in (6, 3)
    }
    families["product of 20 two-term sums"] = product_of_sums
    for name, make in families.items():
        if only not in name:
            continue
        runs, ones = [], []
        for seed in seeds:
            bound, tune = make(random.Random(seed))
            call = partial(symrates.derive, bound, tune=tune, scale="n", timeout=120)
            seconds, found = timed(call, 1)
            runs.append((seconds, len(found.cases), bool(found.gaps)))
            # Or a later run would pay for collecting what the earlier ones left.
            del found
            gc.collect()
            ones.append(process_time("-c", "import sympy"))
        one = statistics.median(ones)
        units = [seconds / one for seconds, _, _ in runs]
        late = sum(has_gaps or seconds > SEARCH_SECONDS for seconds, _, has_gaps in runs)
        print(
            f"{name}: median {statistics.median(units):.1f} units, worst {max(units):.1f}, "
            f"undecided or late {late} of {len(seeds)}, one unit {one:.2f} s, "
            f"cases {[cases for _, cases, _ in runs]}, units {[round(u, 1) for u in units]}",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["process", "z3", "large"])
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--only", default="", help="the large bounds with this text in their name")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    large = partial(large_bounds, seeds, options.only)
    symrates.derive(symrates.load("improved"))  # imports are timed under "process"
    for part in options.parts:
        {"process": whole_process, "z3": against_z3, "large": large}[part]()
