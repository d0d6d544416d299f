"""How often the interval of `fit` covers the true exponent, and how often its verdict is wrong.

python benchmarks/fit_coverage.py [TRIALS]
"""

import sys
from collections import Counter

import numpy as np

import symrates

BETA = 0.7
SIZES = np.geomspace(100, 100_000, 8)

#: Factors with the same mean at every size.
NOISES = {
    "lognormal, sigma 0.2": lambda rng, n: rng.lognormal(0, 0.2, len(n)),
    "lognormal, sigma 1": lambda rng, n: rng.lognormal(0, 1, len(n)),
    "squared normal": lambda rng, n: rng.normal(size=len(n)) ** 2,
    "falling 16-fold with size": lambda rng, n: (
        1 + (n / 100) ** -0.4 * rng.uniform(-0.5, 0.5, len(n))
    ),
    "shared by a size's repeats": lambda rng, n: (
        rng.lognormal(0, 0.2, len(n))[np.unique(n, return_inverse=True)[1]]
        * rng.lognormal(0, 0.05, len(n))
    ),
}
DESIGNS = {
    "4 x 1": SIZES[1::2],
    "8 x 1": SIZES,
    "8 x 5": np.repeat(SIZES, 5),
    "8 x 30": np.repeat(SIZES, 30),
    "8 x 64..1": np.repeat(SIZES, [64, 64, 32, 16, 8, 4, 2, 1]),
    "300 x 1": np.geomspace(100, 100_000, 300),
}


def simulate(sizes, noise, trials, *, floor=0.0, claim=BETA, seed=0):
    """The share of intervals that cover BETA, and the share of each verdict on the claim."""
    rng, covered, verdicts = np.random.default_rng(seed), 0, Counter()
    for _ in range(trials):
        errors = (floor + sizes**-BETA) * noise(rng, sizes)
        result = symrates.fit(sizes, errors, beta=claim, floor="auto" if floor else None)
        low, high = result.interval
        covered += low <= BETA <= high
        verdicts[result.verdict] += 1 / trials
    return covered / trials, verdicts


def main(trials):
    print(f"Coverage of the 95% interval (wrong verdicts on the true beta), {trials} trials each\n")
    print("| noise; sizes x repeats |", " | ".join(DESIGNS), "|")
    print("| --- " * (len(DESIGNS) + 1) + "|")
    rows = [(name, noise, 0.0) for name, noise in NOISES.items()]
    mild = NOISES["lognormal, sigma 0.2"]
    rows.append(("lognormal, sigma 0.2, floor estimated", mild, 10_000**-BETA))
    for name, noise, floor in rows:
        cells = []
        for seed, sizes in enumerate(DESIGNS.values()):
            if floor and len(sizes) < 5:
                cells.append("")
                continue
            coverage, verdicts = simulate(sizes, noise, trials, floor=floor, seed=seed)
            cells.append(f"{coverage:.1%} ({verdicts['violated'] + verdicts['slack']:.1%})")
        print(f"| {name} |", " | ".join(cells), "|", flush=True)
    for excess in (0.05, 0.1):
        verdicts = simulate(DESIGNS["8 x 30"], mild, trials, claim=BETA + excess)[1]
        print(f"\nToo good by {excess} (8 x 30, sigma 0.2): {verdicts['violated']:.1%} violated")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
