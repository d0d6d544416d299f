"""`simulate` at its defaults over a grid of r and p, for both of the talk's bounds.

    python benchmarks/simulation_grid.py [SEED]        # takes a few minutes

At the derived lambda the true exponent is the bound's, and at the best lambda it is the minimax
one, 2rp / (2rp + 1). The last lines time the whole command, in units of importing SymPy.
"""

import resource
import subprocess
import sys
import time
from fractions import Fraction
from itertools import product

import symrates
from symrates.measure.simulation.exponents import Exponents, Limits, judge

RS = [Fraction(text) for text in ("1/4", "1/2", "3/5", "3/4", "1")]
PS = [Fraction(text) for text in ("5/4", "3/2", "2", "4")]


def verdict_on(simulation, claim):
    """What --beta would say of the same runs."""
    if simulation.verdict == "inconclusive":
        return "inconclusive"
    limits = Limits(simulation.measured_beta, 0.0, simulation.best.value, simulation.alpha)
    exponents = simulation.raw, None, simulation.corrected, simulation.best, None
    return judge(Exponents(*exponents, [], [], limits, ""), claim, (0, 0)).verdict


def cell(case, r, p, seed):
    start = time.process_time()
    result = symrates.simulate(case, set={"r": str(r), "p": str(p)}, seed=seed)
    minimax = float(2 * r * p / (2 * r * p + 1))
    alpha = result.best_alpha.value if result.best_alpha else float("nan")
    return {
        "case": case,
        "r": str(r),
        "p": str(p),
        "raw": result.raw_beta - result.beta,
        "corrected": result.measured_beta - result.beta,
        "best": result.best.value - minimax,
        "alpha": alpha - float(p / (2 * r * p + 1)),
        "verdict": result.verdict,
        "expected": "sharp" if case == "improved" and 2 * r >= 1 else "slack",
        "too good": verdict_on(result, result.beta + 0.05),
        "failures": result.coverage.runs - result.coverage.held,
        "seconds": time.process_time() - start,
    }


def child_seconds(*arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(seed):
    cells = []
    for case, r, p in product(("improved", "basic"), RS, PS):
        cells.append(found := cell(case, r, p, seed))
        if len(cells) == 1:
            print(*(f"{key:>10}" for key in found))
        print(
            *(f"{v:10.4f}" if isinstance(v, float) else f"{v:>10}" for v in found.values()),
            flush=True,
        )
    for key in ("raw", "corrected", "best", "alpha"):
        print(f"largest error of {key}: {max(abs(found[key]) for found in cells):.4f}")
    right = sum(found["verdict"] == found["expected"] for found in cells)
    caught = sum(found["too good"] == "violated" for found in cells)
    print(
        f"of {len(cells)} cells, {right} have the expected verdict, and {caught} reject beta + 0.05"
    )
    print(f"runs in which the bound failed: {sum(found['failures'] for found in cells)}")

    unit = min(child_seconds("-c", "import sympy") for _ in range(5))
    slowest = max(cells[1:], key=lambda found: found["seconds"])
    for case, r, p in (("improved", "3/4", "2"), (slowest["case"], slowest["r"], slowest["p"])):
        options = ["--case", case, "--set", f"r={r}", "--set", f"p={p}"]
        elapsed = child_seconds("-m", "symrates", "simulate", *options)
        print(f"simulate {' '.join(options)}: {elapsed:.1f} s, {elapsed / unit:.1f} units")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 0)
