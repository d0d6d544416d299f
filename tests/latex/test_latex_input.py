"""LaTeX as papers type it: what is read, what is refused, and that nothing crashes."""
# ruff: noqa: E501, SIM905

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symrates.errors import InputError
from symrates.problem import build_problem
from symrates.problem.latex.translate import latex_to_plain

DEFINED = {"Theta", "C_eta", "N", "bias", "T1", "Neff", "B_cal"}

READ = r"""
\lambda^{r-\frac12}\,\ell^{-1/2}\left(1+\kappa(\ell\lambda)^{-1/2}\right) => lambda^(r - 1/2)*ell^(-1/2)*(1 + kappa*(ell*lambda)^(-1/2))
\frac{\kappa M C_\eta}{\sqrt{\ell\lambda}} => kappa*M*C_eta/sqrt(ell*lambda)
h^{2s}+\frac{\log^2 n}{nh^d} => h^(2*s) + log(n)^2/(n*h^d)
\lambda^{2(r\wedge 1)} + \tfrac{1}{n}\lambda^{-1/p} => lambda^(2*min(r, 1)) + 1/n*lambda^(-1/p)
\max\{\lambda, n^{-\alpha}\}^{2r} => max(lambda, n^(-alpha))^(2*r)
\sqrt[3]{L\sigma^2}\cdot T^{-2/3} + \log(1/\eta) => (L*sigma^2)^(1/3)*T^(-2/3) + log(1/eta)
R^2 e^{-\mu\gamma T} + \gamma\sigma^2 => R^2*exp(-mu*gamma*T) + gamma*sigma^2
\Bigl(\frac{\log n}{n}\Bigr)^{\frac{s}{2s+d}} \vee h_1 => max((log(n)/n)^(s/(2*s + d)), h_1)
\frac1n + \frac ab + \frac\sigma{\sqrt n} + {a+b \over c} => 1/n + a/b + sigma/sqrt(n) + (a + b)/c
n^\frac12 + \sqrt2n + h^dn + n2^{-k} => n^(1/2) + sqrt(2)*n + h^d*n + n*2^(-k)
\log n\log\log n + \ln\frac{1}{\delta} + \log n^2 => log(n)*log(log(n)) + log(1/delta) + log(n^2)
(\log n/n)^a + \log n/\log\log n => (log(n)/n)^a + log(n)/log(log(n))
\sqrt{\log 1/\delta} + \log n \cdot h + \log(n)h => sqrt(log(1/delta)) + log(n)*h + log(n)*h
\log 1/\log n => log(1/log(n))
\log_2 n + \log_{10}^2(n) + \log{(n)}^3 => log(n)/log(2) + (log(n)/log(10))^2 + log(n)^3
\log(en/k) + \mathrm{e}^{x} + \mathrm e + \mathit{e} + e_n => log(exp(1)*n/k) + exp(x) + exp(1) + e + e_n
\exp\!\big\{-cnh\big\} + \exp\left[-\frac{a}{h}\right] => exp(-c*n*h) + exp(-a/h)
\min\left(1,\frac{a}{b}\right)\max{\{a; b\}} => min(1, a/b)*max(a, b)
\lceil n^{1/3}\rceil + k\left\lfloor x\right\rfloor => ceil(n^(1/3)) + k*floor(x)
m^{2(a-s)_+} + (x)_{+}^2 => m^(2*max(a - s, 0)) + max(x, 0)^2
\hat\lambda_n + \hat{\lambda_n} + {\hat\lambda}_n^2 => lambda_hat_n + lambda_hat_n + lambda_hat_n^2
\sigma^2_n + \lambda^* + \lambda_\star + c' + c^{\prime\prime} => sigma_n^2 + lambda_star + lambda_star + c_prime + c_prime_prime
\lambda_{\min} + d_{\rm eff} + d_\text{eff} + C_{r,p} + L_\infty => lambda_min + d_eff + d_eff + C_r_p + L_infty
\mathcal{H} + {\cal H} + \widetilde{C} + \bar\sigma => H_cal + H_cal + C_tilde + sigma_bar
\mathrm{step\_size}\,\text{bias}^2 + \operatorname{log}(n) => step_size*bias^2 + log(n)
\frac{\mathcal N(\lambda)}{n} + \mathcal{N}(\lambda)^{1/2} => N/n + N^(1/2)
\mathcal B(\lambda, n) + T_1 + N_{\mathrm{eff}}(\lambda) => B_cal + T1 + Neff
\lambda^{1/2}\Theta\left(1+\frac{\Theta}{2(1-\Theta)}\right) => lambda^(1/2)*Theta*(1 + Theta/(2*(1 - Theta)))
C_\eta(\ell\lambda)^{-1/2} + C\left(\frac{\log p}{n}\right) + d(\log n)^2 => C_eta*(ell*lambda)^(-1/2) + C*log(p)/n + d*log(n)^2
\underbrace{h^2 + h}_{\text{bias, squared}} n + \overbrace{v}^{(i)} => (h^2 + h)*n + v
\begin{aligned} &a \\[2pt] &\quad + b \nonumber \\ &\times c. \end{aligned} => a + b*c
2\times10^{-3} + 10\,000 + 1{,}000 + 0.5n + 4\pi^2 => 2*10^(-3) + 10000 + 1000 + 0.5*n + 4*pi^2
λ^{r} − ℓ·\varepsilon => lambda^r - ell*epsilon
a - (b + c) + (d + f) - (-x) + ((y)) => a - (b + c) + d + f - (-x) + y
a\big/(bc) + 1/{2n} + a/b\cdot c + x/\frac{a}{b} => a/(b*c) + 1/(2*n) + a/b*c + x/(a/b)
(-1)^k + (a^b)^c + a^{b^c} + -x => (-1)^k + (a^b)^c + a^(b^c) + (-x)
\frac12 \le r \leq 1 => 1/2 <= r <= 1
\lambda \gtrsim 1/n, => lambda >~ 1/n
r \in (0, 1],\ p \in [1, \infty) => 0 < r <= 1 and p >= 1
0 < s < \infty => 0 < s
a, b > 0, c \ne 1 => a > 0 and b > 0 and c != 1
1 \le a, b => 1 <= a and 1 <= b
d \in \{1, 2\} \text{ and } s > 0 => (d = 1 or d = 2) and s > 0
r > 1 \lor r < 0 \land p > 1 => r > 1 or r < 0 and p > 1
(r > 0) \wedge (p > 1) => r > 0 and p > 1
h \le a \wedge b => h <= min(a, b)
-\infty < s < \infty => -oo < s
s \in (-\infty, 1],\ t \in \mathbb R => -oo < s and s <= 1 and -oo < t
h \lesssim 1 \text{ and } k \asymp n => h <~ 1 and k ~ n
\mathcal M(\lambda) + \mathcal M(a + \lambda)^2 + \mathcal N(\lambda)/N => M_cal_of_lambda + M_cal_of_a_plus_lambda^2 + N_cal_of_lambda/N
K(1/h) + C(d)^2 + \Gamma(s+1) + \psi(nh) + \psi(1 + h) => K_of_1_over_h + C_of_d^2 + Gamma_of_s_plus_1 + psi_of_n_h + psi_of_1_plus_h
\operatorname{tr}(A+B) + \operatorname{foo} n + \mathrm{tr}\,A + KL(p \| q) => tr_of_A_plus_B + foo_n + tr_A + KL_of_p_q
\|f\|^2 + \lVert f \rVert_2 + ||f|| + \left\| f \right\|_{2}^{2} => norm_f^2 + norm_f_2 + norm_f + norm_f_2^2
|S| + |a||b| + |1 - \rho| + \bigl| \log \delta \bigr| => abs_S + abs_a*abs_b + abs(1 - rho) + abs(log(delta))
|a - b| + a b + |x - y| + |A + 2 I| => abs(a - b) + a*b + abs_x_minus_y + abs_A_plus_2_I
\mathbb E\|g\|^2 h + \mathbb E[X]^2 + \mathbb E X^2 + \Pr(X > 1) => E_norm_g_pow_2*h + E_X^2 + E_X_pow_2 + Pr_X_gt_1
\langle g, x \rangle + g^\top A x + \nabla f(x) => inner_g_x + g_pow_top_A_x + nabla_f_of_x
\frac{f(x_0) - f^*}{h} + 2(f(x_0) - f(x^*)) => f_of_x_0_minus_f_star/h + 2*f_of_x_0_minus_f_of_x_star
n^{\mathrm{eff}} + x^{(k)} + y_{t+1} + z^\dagger + \Delta t^2 => n_eff + x_k + y_t_plus_1 + z_dagger + Delta_t^2
{\underbrace{a}_{x}}^2 + \kappa 2 + C[n] + C_n + \beta^0 + 1_A => a^2 + kappa*2 + C_of_n + C_n + beta_0 + q_1_A
a - \\ - b \times \\ \times c + |1 + ix| + \log^* n => a - b*c + abs_1_plus_i_x + log_pow_star_n
𝒩_0 + 𝐱 + ℝ + x => N_cal_0 + x_bf + R_bb + x
O(h) + \mathcal O\big(1/n\big) + \tilde O(h^2 + 1/n) + \widetilde{\mathcal O}_p(h) + e^{-\Omega(n)} => O(h) + O(1/n) + softO(h^2 + 1/n) + softO(h) + exp(-Omega(n))
\operatorname{polylog} n + \mathrm{poly}(\log n) + \mathrm{poly}\log n + \log^{O(1)} n => polylog(n) + polylog(n) + polylog(n) + polylog(n)
(1 + o(1)) n + \lg n + log(n) + \sqrt(n) h => Theta(1)*n + lg(n) + log(n) + sqrt(n)*h
n! + 2(k+1)! + \log n! + \binom nk + {n \choose 2}^2 => factorial(n) + 2*factorial(k + 1) + log(factorial(n)) + binomial(n, k) + binomial(n, 2)^2
\sum_{i=1}^n i^2 h + 1 + \prod_{1 \le j \le n} (1 - 1/j) => sum(i^2*h, i, 1, n) + 1 + prod(1 - 1/j, j, 1, n)
\sum_{j > k} j^{-2} + \sum_{j \ge 0} 2^{-j} + \sum_{i \in [n]} i + \sum_{0 < i < 10} i => sum(j^(-2), j, floor(k) + 1, oo) + sum(2^(-j), j, 0, oo) + sum(i, i, 1, n) + sum(i, i, 1, 9)
\sum_{t=1}^T t / \sum_{t=1}^T t^2 => sum(t, t, 1, T)/sum(t^2, t, 1, T)
h \sum_{t=1}^T \|g_t\|^2 + \sum_i a_i + \sum_{p \le x} 1/p => h*sum_t_norm_g_t_pow_2 + sum_i_a_i + sum_p_le_x_1_over_p
\int_0^\infty e^{-x} + x^{-2} \, dx + \int_h^1 \frac{du}{u} + \int_0^1 \sqrt{d/u}\,\mathrm du => integral(exp(-x) + x^(-2), x, 0, oo) + integral(1/u, u, h, 1) + integral(sqrt(d/u), u, 0, 1)
\int_0^1 \int_0^x y \, dy \, dx => integral(integral(y, y, 0, x), x, 0, 1)
\sup_{x \in (0, 1]} \frac{x}{x + h} + 1 + \inf_{u > 0} u + h/u => sup(x/(x + h), x, 0, 1) + 1 + inf(u + h/u, u, 0, oo)
{\color{red} a} \textcolor{blue}{+ b} \ensuremath{\cdot} \boxed{c} => a + b*c
1 0 \operatorname {p o l y l o g} (n) + p o l y (\log n) + l o g (n) d _ {\mathrm {e f f}} => 10*polylog(n) + polylog(n) + log(n)*d_eff
\lVert x {\rVert}_2^2 \big{(} 1 + h \big{)} + \mbox{$d$} + \colorbox{red}{$k$} => norm_x_2^2*(1 + h) + d + k
\underset{x}{\mathbb E}[f] + \underset{\text{bias}}{\underbrace{h}} + \overset{\sim}{O}(h) => E_x_f + h + softO(h)
2^{-i} + (i + 1) + \frac{D^2}{D h} + \log(1/h)^d + h\,\mathrm{polylog} => 2^(-i) + i + 1 + D^2/(D*h) + log(1/h)^d + h*softO(1)
\sigma^{\star 2} + c^{\prime 3} + \mathrm{polylog(n)} => sigma_star^2 + c_prime^3 + polylog(n)
(C_i)^T + \lambda_i^t + C_1^t + kl(p, q) => C_i^T + lambda_i^t + C_1^t + kl_of_p_q
a_i + 1/i => a_i + 1/i
"""

REFUSED = r"""
1/2n => 1/(2*n) or (1/2)*n
n^{-1/2s} => 1/(2*s) or (1/2)*s
1/n\log n => 1/(n*log(n)) or (1/n)*log(n)
\log nh => log(n*h) or log(n)*h
\log 2n => log(2*n) or log(2)*n
\log p/n => log(p/n) or log(p)/n
\log\frac1\delta\sqrt n => log(1/delta*sqrt(n)) or log(1/delta)*sqrt(n)
\log{n}^2 => log(n)^2 or log(n^2)
\mathcal N(2\lambda)^2 => N at another argument
N(\lambda) + N(\mu) => N at another argument
\mathcal N/n => the defined N
a + b \wedge c => min(a + b, c) or a + min(b, c)
a \wedge b \vee c => max(min(a, b), c) or min(a, max(b, c))
-a \vee b => max(-a, b) or -max(a, b)
r > 0 \wedge p > 1 => \text{ and }
0 < a, b < 1 => both sides
a > 0, b > 0 \text{ or } c > 0 => add brackets
a > x \quad b > 0 => a new formula
r < 1\; p < 2 => a new formula
n^10 => only one digit
h_12 => only one digit
n^0.5 => only one digit
h1 + 1 => h_1 or h \cdot 1
2\frac12 => 2 + 1/2 or 2*1/2
2 3 => not one number
0,5 => decimals take a point
a^b^c => (a^b)^c
{a+b}^2 => braces are not printed
c{a+b} => braces are not printed
2e => \mathit{e}
bias^2 => \mathrm{bias}
\epsilon + \varepsilon => one symbol or two
h \ll 1 => \lesssim
\max(a) => needs a list
\lamda => did you mean \lambda?
n^-1 => needs braces
\frac{a} + b => missing
(a + b => never closed
a + b) => closes nothing
(a + b] => ( is closed by ]
a + => ends too early
\, => empty
5% + x => hides the rest
r > \infty => never holds
\log xUV => write \log(xUV) or \log(x) UV
\log^{(2)} n => iterated
e^{ix} => imaginary
2\pi i => imaginary
i \frac\pi4 => imaginary
h C_i^T => a label
\mathcal A^n_\tau => a label
\mathbf x_{t+1}^T => a transpose
h - i/2 => imaginary
n^{\sigma + it} => imaginary
\frac{\delta}{\delta x} f => derivative
\frac{Du}{Dt} => derivative
h\, l o g n => the word log
h\, dim H => write \dim or d\,i\,m
\log(3/h)^d => inside the log or outside
(\mathbf A + h \mathbf I)^{-1} => a vector or a matrix
h + \omega(1) => grow without bound
\frac{dy}{dx} => derivative
\frac{\partial f}{\partial x} => derivative
1E+3 => a power of ten
\min(n, 1,000) => one number
\min(n, 1,500) => one number
x^{(k+1)} => a label
w^T x => a transpose
ϵ + ε => one symbol or two
n^{\mathrm{eff}}/n_{\mathrm{eff}} => one symbol or two
\mathsf D/D => one symbol or two
a - {b + c} => braces are not printed
\log (x)_+ => only a symbol
o(h) => no order of its own
O^*(2^n) => what this hides
n!! => this factorial
\sum_{i=1}^n i + i^2 => how far this reaches
\int_0^1 x + h => no differential
\|\fhat - f\| => \fhat is not known
|a + b => no partner
\eqref{a} => --paper
\begin{cases} a \\ b \end{cases} => cases are not read
\input{x} => not known
"""


def rows(table):
    return [line.split(" => ") for line in table.strip().splitlines()]


@pytest.mark.parametrize(("source", "meaning"), rows(READ))
def test_read(source, meaning):
    assert latex_to_plain(source, DEFINED) == meaning


@pytest.mark.parametrize(("source", "said"), rows(REFUSED))
def test_refused(source, said):
    with pytest.raises(InputError) as error:
        latex_to_plain(source, DEFINED)
    assert said in str(error.value).splitlines()[0]


def documented(columns):
    """The formulas in each cell of the manual's tables that have this many columns."""
    page = (Path(__file__).parents[2] / "docs" / "latex-input.md").read_text(encoding="utf-8")
    table_rows = [line.split(" | ") for line in page.splitlines() if line.startswith("| `")]
    return [[re.findall("`(.*?)`", c) for c in row] for row in table_rows if len(row) == columns]


def test_the_manual_is_right():
    assert documented(2) and documented(3)
    for sources, meanings in documented(2):
        assert [latex_to_plain(source, ()) for source in sources] == meanings
    for (refused,), _, (instead,) in documented(3):
        assert latex_to_plain(instead, ())
        with pytest.raises(InputError):
            latex_to_plain(refused, ())


@pytest.mark.parametrize(
    ("before", "after"), [(r"2\frac{", "}{3}"), ("+(", r")\vee b"), ("e^{", "}")]
)
def test_deep_nesting_is_read_in_one_pass(before, after):
    assert "x" in latex_to_plain(before * 39 + "x" + after * 39, ())


def test_the_caret_is_under_the_spot():
    with pytest.raises(InputError) as error:
        latex_to_plain(r"h^2 + \log nh", ())
    _, line, caret = str(error.value).splitlines()
    assert line[: caret.index("^")].endswith(r"\log n")


def test_a_problem_in_latex_equals_the_plain_one():
    typed = build_problem(
        r"$\lambda^{2r} + \frac{\mathcal N(\lambda)}{\ell}$",
        tune=r"$\lambda$",
        scale=r"$\ell$",
        assume=[r"$r \in (0,1]$"],
        define={r"$\mathcal N$": r"$\lambda^{-1/p}$"},
    )
    plain = build_problem("lambda^(2*r) + lambda^(-1/p)/ell", tune="lambda", scale="ell")
    assert typed.bound.value == plain.bound.value


@pytest.mark.parametrize(
    "source",
    [
        "(" * 5000 + "x" + ")" * 5000,
        r"\log" * 4000 + " n",
        r"\hat" * 4000 + " n",
        r"\sqrt" * 3000 + " n",
        "x+" * 20_000 + "x",
        "a," * 4000 + "b > 0",
    ],
    ids=range(6),
)
def test_past_the_limits(source):
    with pytest.raises(InputError, match=r"nested|longer|entries"):
        latex_to_plain(source, ())


PIECES = r"""a b n e N 1 2 0 . , + - / ^ _ { } ( ) [ ] \{ \} < = ' * \frac \sqrt \log \exp \min \hat
\mathcal \mathrm \text{and} \lor \wedge \vee \in \infty \lambda \left \right \, \\ \cdot \lceil
| \| \sum_{i=1}^n \int_0^1 dx \mathbb{E} O ! \binom \min_k \langle \rangle \text \def \ifx \fi #
\rceil \over \underbrace {\rm {a} (n) ^2 _1 % λ ² \ """.split()


@settings(max_examples=1000, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=9).map(" ".join) | st.text(max_size=12))
def test_any_input_is_read_or_refused(source):
    try:
        assert latex_to_plain(source, DEFINED)
    except InputError as error:
        assert str(error).endswith("^")
