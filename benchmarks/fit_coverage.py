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

#: Sizes, repeats and the sigma of lognormal noise.
EXPERIMENTS = {
    "2^7..2^14, 8 x 128, sigma 0.55": (np.repeat(2.0 ** np.arange(7, 15), 128), 0.55),
    "1e2..1e5, 8 x 5, sigma 0.2": (DESIGNS["8 x 5"], 0.2),
    "1e2..1e5, 8 x 30, sigma 0.2": (DESIGNS["8 x 30"], 0.2),
    "1e2..1e6, 9 x 10, sigma 0.1": (np.repeat(np.geomspace(100, 1e6, 9), 10), 0.1),
}


def density_error(n):
    """The mean integrated squared error of a Gaussian kernel on Gaussian data, up to a factor."""
    h = n**-0.2
    return (1 / h - (1 + h**2) ** -0.5) / n + 1 + (1 + h**2) ** -0.5 - 2 * (1 + h**2 / 2) ** -0.5


def power_law(beta=0.8, share=0.0, fading=0.0):
    """With a lower-order term that is `share` times the leading one at the smallest size."""
    return lambda n: n**-beta * (1 + share * (n / n.min()) ** -fading)


#: Mean errors, each to be held against the claim beta = 0.8.
LAWS = {
    "true: a pure power": power_law(),
    "true: kernel density estimate": density_error,
    "true: -30% fading as n^-0.2": power_law(share=-0.3, fading=0.2),
    "true: +50% fading as n^-0.2": power_law(share=0.5, fading=0.2),
    "true: -50% fading as n^-0.2": power_law(share=-0.5, fading=0.2),
    "true: +100% fading as n^-0.2": power_law(share=1, fading=0.2),
    "true: +100% fading as n^-0.5": power_law(share=1, fading=0.5),
    "too good by 0.05": power_law(0.75),
    "too good by 0.1": power_law(0.7),
    "too good by 0.2": power_law(0.6),
    "too modest by 0.05": power_law(0.85),
    "too modest by 0.1": power_law(0.9),
}


def verdicts_on(law, sizes, sigma, trials):
    """How many of the trials end in each verdict on the claim beta = 0.8."""
    rng = np.random.default_rng(0)
    runs = (law(sizes) * rng.lognormal(0, sigma, len(sizes)) for _ in range(trials))
    return Counter(symrates.fit(sizes, errors, beta=0.8).verdict for errors in runs)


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


def convergence_tables(digits, trials):
    """The verdicts on tables with no noise, by how far the claim is from the true order."""
    rng, counts = np.random.default_rng(0), {miss: Counter() for miss in (0, 0.2, 0.5, 1, -0.5)}
    for _ in range(trials):
        order, gap = rng.choice([1, 2, 3, 4]), rng.choice([0.5, 1, 1, 2])
        steps = 0.5 ** np.arange(rng.integers(5, 9))
        first, second = rng.uniform(-0.6, 3), rng.uniform(-0.3, 0.3)
        errors = steps**order * (1 + first * steps**gap + second * steps ** (2 * gap))
        errors = [float(f"{error:.{digits}g}") for error in errors]
        for miss, counter in counts.items():
            counter[symrates.fit(steps / 4, errors, beta=order + miss).verdict] += 1
    return counts


def verdicts_over_floor(ratio, trials):
    """On a true claim, where the floor is `ratio` times the rest at the largest size."""
    sizes = np.repeat(2.0 ** np.arange(7, 15), 32)
    return verdicts_on(lambda n: n**-0.8 + ratio * n.max() ** -0.8, sizes, 0.1, trials)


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
    print("\nViolated or slack (sharp) on the claim beta = 0.8\n")
    print("| the claim is |", " | ".join(EXPERIMENTS), "|")
    print("| --- " * (len(EXPERIMENTS) + 1) + "|")
    for name, law in LAWS.items():
        counts = [verdicts_on(law, *experiment, trials) for experiment in EXPERIMENTS.values()]
        shares = [((c["violated"] + c["slack"]) / trials, c["sharp"] / trials) for c in counts]
        print(f"| {name} |", " | ".join(f"{a:.0%} ({b:.0%})" for a, b in shares), "|", flush=True)
    print("\nViolated on a true claim, over a floor that is not stated\n")
    for ratio in (0.3, 1, 3, 30, 300, 3000):
        share = verdicts_over_floor(ratio, trials)["violated"] / trials
        print(f"floor {ratio:g} times the rest at the largest size: {share:.1%}", flush=True)
    print("\nTables with no noise, 5 to 8 halvings\n")
    for digits in (16, 3, 2):
        for miss, counts in convergence_tables(digits, trials).items():
            shares = ", ".join(f"{name} {n / trials:.1%}" for name, n in counts.most_common())
            print(f"{digits} digits, claim = order {miss:+g}: {shares}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
