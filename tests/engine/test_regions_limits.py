"""Time limits, interrupts and threads, and the facts that the parameter space starts from."""

import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import sympy as sp
from flint import fmpq, fmpq_mpoly_ctx

import symrates
from symrates.deadline import Deadline
from symrates.obstacles import Obstacle
from symrates.regions import smt
from symrates.regions.atoms import atoms_of
from symrates.regions.notation import Notation, polynomial_expression
from symrates.regions.polynomials import Polynomials, TooLarge, resultant
from symrates.regions.space import Space

a, b = sp.symbols("a b", real=True)


def endless_question():
    rng = random.Random(1)

    def term():
        return f"(* {rng.randint(1, 99)} {' '.join(rng.choices('abcd', k=rng.randint(1, 12)))})"

    sums = (f"(- {' '.join(term() for _ in range(12))})" for _ in range(4))
    return "".join(f"(assert (= {polynomial} 1))" for polynomial in sums)


def test_z3_proves_only_what_is_false_and_stops_at_its_steps():
    assert smt.is_unsatisfiable("a", "(assert (< (* a a) 0))", 1000)
    assert not smt.is_unsatisfiable("a", "(assert (< (* a a) 1))", 1000)
    assert not smt.is_unsatisfiable("abcd", endless_question(), 1000)


def test_ctrl_c_ends_a_long_question_and_the_next_one_is_answered():
    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        smt.solution("abcd", endless_question(), seconds=20)
    assert smt.solution("a", "(assert (= (* 2 a) 1))", seconds=20) == [fmpq(1, 2)]


def test_a_deadline_ends_code_that_never_asks_and_catches_the_first_error():
    def stubborn():
        end = time.monotonic() + 20
        for _ in range(2):
            try:
                while time.monotonic() < end:
                    time.sleep(0.01)
            except TimeoutError:
                if _:
                    raise

    with ThreadPoolExecutor(1) as pool, pytest.raises(TimeoutError):
        pool.submit(Deadline(0.01).run, stubborn).result()
    assert Deadline(0.01).run(lambda: 3) == 3


def test_threads_derive_what_one_thread_derives():
    def cases(k):
        bound = f"x^a*y^b + x^(-c)/n + y^(-d - {k % 2})/n^a"
        found = symrates.derive(bound, tune=["x", "y"], scale="n", require="x <= 1")
        return [(case.when, case.rate) for case in found.cases]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(cases, range(4))) == [cases(0), cases(1)] * 2


def test_a_huge_exponent_is_refused_before_it_is_expanded():
    with pytest.raises(symrates.Undecided, match="too large a polynomial"):
        symrates.derive("x^(((a+b+c+1)^12+d)^12) + 1/(n*x)", tune="x", scale="n")


def test_a_huge_resultant_is_not_started():
    w, x, y, z = fmpq_mpoly_ctx.get(("g", 4), "deglex").gens()
    with pytest.raises(TooLarge):
        resultant((w + x + y + z + 1) ** 9 + w, (w - 2 * x + 3 * y - z) ** 9 + x, 0)


def can_hold(condition, *atoms):
    space = Space(atoms_of([*atoms, condition]), [], Deadline(20))
    return space.reals.find(space.condition(condition)) is not None


def test_the_facts_of_an_atom_exclude_no_real_parameters():
    zero = sp.log(sp.log(4, evaluate=False) / sp.log(2) - 1, evaluate=False)
    assert can_hold(sp.Eq(a, 1), sp.exp(1 / (a - 1)))
    assert can_hold(sp.Eq(zero, 0, evaluate=False))
    assert can_hold(sp.And(sp.Eq(a, 0), sp.Eq(b, 0), sp.Eq(a**b, 1, evaluate=False)))
    assert not can_hold(sp.Lt(sp.exp(a), 1 + a, evaluate=False))


def test_an_exponent_with_a_pole_inside_an_atom_is_not_decided_there():
    with pytest.raises(symrates.Undecided, match="where a = 1"):
        symrates.derive("x^(2^(1/(a-1))) + 1/(n*x)", tune="x", scale="n")


def test_a_negation_is_not_taken_for_an_alternative():
    with pytest.raises(Obstacle):
        can_hold(sp.Not(sp.And(a > 0, b > 0)))


def test_polynomials_are_written_as_sympy_writes_them():
    rng, space = random.Random(0), Space([b, a], [], Deadline(20))
    for _ in range(50):
        powers = ((rng.randint(0, 2), rng.randint(0, 2), 0) for _ in range(rng.randint(0, 5)))
        polynomial = space.ring.from_dict({k: fmpq(rng.randint(-2, 2), 2) for k in powers})
        expected = polynomial_expression(polynomial, space.generators)
        assert Notation(space)._polynomial(polynomial) == expected


def test_a_linear_factor_is_the_one_that_flint_finds_in_a_product():
    x, y, z = fmpq_mpoly_ctx.get(("g", 3), "deglex").gens()
    rng = random.Random(0)
    for _ in range(200):
        a, b, c = (fmpq(rng.randint(-6, 6), rng.randint(1, 6)) for _ in range(3))
        line, polynomials = a * x + b * y + c, Polynomials([True] * 3)
        sign, factors = polynomials.factorise(line)
        product_sign, product_factors = polynomials.factorise(line * z)
        assert sign == product_sign and set(factors) <= set(product_factors)
