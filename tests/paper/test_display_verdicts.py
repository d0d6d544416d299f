"""The claims that displays make get the verdicts that their authors would give."""
# ruff: noqa: E501

import os
import shlex
import subprocess
import sys

import pytest
from click.testing import CliRunner

import symrates
from symrates.cli import main
from symrates.cli.options import problem_from_words
from symrates.errors import InputError

# Each line: the chain; its options; the verdict on each claim, then words of the last one's reason.
CHAINS = r"""
R \le 1/h + hT \le 2\sqrt T \quad \text{(since $h \le 1/T$)} :: --tune h --scale T :: false
R \le h^{2s} + \frac{1}{nh} \lesssim n^{-2/3} \quad \text{for } s \ge 1 :: --tune h --scale n :: loose
R \le h^{2s} + \frac{1}{nh} \lesssim n^{-2/3} \quad \text{for } s \ge 1 :: --tune h --scale n --assume 's > 2' :: loose
R \le h^{2s} + \frac{1}{nh} \lesssim n^{-3/4} \quad \text{for } s \ge 1 :: --tune h --scale n :: false
R \le h^{2s} + \frac{1}{nh} \lesssim n^{-2/3} \quad \text{for } s = 1 :: --tune h --scale n :: tight
R \le h^{2s} + \frac{1}{nh} \lesssim n^{-2/3} :: --tune h --scale n --when 's >= 1' :: loose
R \le h^{2s} + \frac{1}{nh} \quad (1 \le s \le n) :: --tune h --scale n --claim 'n^(-2/3)' :: loose
R \le K/h + hT + K \le 3\sqrt{KT}, \qquad T \ge K :: --tune h :: tight
R \le K/h + hT + K \le 2.5\sqrt{KT}, \qquad T \ge K :: --tune h :: false
R \le K/h + hT + K \le 3\sqrt{KT}, \qquad T \ge K :: --tune h --scale T :: tight
R \le h + \frac{d}{nh} \lesssim n^{-1/2}, \quad n \ge d :: --tune h --scale n :: tight
R \le h + \frac{d}{nh} \lesssim n^{-1}, \quad n \ge d \log n :: --tune h --scale n :: false
R \le \frac{1}{hT} + h + \frac{\log K}{B} \lesssim T^{-1/2} \quad \text{for } B \ge T \log K :: --tune h --scale T --assume 'K >= 2' :: tight
R \le h + \frac{d}{nh} \lesssim n^{-1/2}, \quad d \ge \frac{\log n}{100} :: --tune h --scale n :: false
R \le h + \frac{1}{nh} + \gamma^n \lesssim n^{-1/2}, \quad \gamma^n \le 1/n :: --tune h --scale n :: tight
R \le h + \frac{d}{nh} \lesssim n^{-1/2}, \quad n \gtrsim d^2 \log(d/\delta) :: --tune h --scale n :: tight
R \le h^2 + \frac{1}{N} \overset{N \ge nh/2}{\le} h^2 + \frac{2}{nh} \lesssim n^{-2/3} :: --tune h --scale n :: tight
R \overset{N \ge nh/2}{\le} h^2 + \frac{2}{nh} \lesssim n^{-2/3} :: --tune h --scale n :: undecided; it may hold by itself
R \le b^2 + \frac{1}{nh} \overset{b \le h}{\le} h^2 + \frac{1}{nh} \lesssim n^{-2/3} :: --tune h --scale n :: tight
R \le 1/m + 1/k \overset{mk \ge n}{\le} k/n + 1/k \lesssim n^{-1/2} :: --tune k --scale n :: undecided; it may hold by itself
R \le G/T + h \overset{G \le 1/h}{\le} \frac{1}{hT} + h \le 2/\sqrt T :: --tune h --scale T :: undecided; may limit the tuning
R \le L/T + h \overset{L \le 1/h}{\le} \frac{1}{hT} + h \le 2/\sqrt T :: --tune h --scale T :: false
R \overset{L_f \le 1/h}{\le} \frac{1}{hT} + h \le 2/\sqrt T :: --tune h --scale T :: false
R \overset{\log(1 + h) \ge h/2}{\le} \frac{2}{hT} + \frac{h}{T^3} \lesssim 1/T^2 :: --tune h --scale T :: false
R \overset{e^h \le 1 + h + h^2}{\le} \frac{\log K}{h} + hT \le 2\sqrt{T \log K} :: --tune h --assume 'T >= log(K)' :: tight
R \overset{e^h \le 1 + h + h^2}{\le} \frac{\log K}{h} + hT \le 2\sqrt{T \log K} :: --tune h --assume '3*T >= log(K)' :: tight
R \overset{e^h \le 1 + h + h^2}{\le} \frac{\log K}{h} + hT \le 2\sqrt{T \log K} :: --tune h --assume '4*T >= log(K)' :: false
R \overset{e^h - 1 \lesssim h}{\le} \frac{1}{hT} + \frac{h}{T^3} \lesssim 1/T^2 :: --tune h --scale T :: false
R \overset{e^h - 1 \lesssim h}{\le} \frac{1}{hT} + h \lesssim 1/\sqrt T :: --tune h --scale T :: tight
R \overset{e^h = 1 + h + O(h^2)}{\le} \frac{1}{hT} + \frac{h}{T^3} \lesssim 1/T^2 :: --tune h --scale T :: false
R \overset{e^h - 1 \asymp h}{\le} \frac{1}{hT} + \frac{h}{T^3} \lesssim 1/T^2 :: --tune h --scale T :: false
R \overset{\log(1 + h) \lesssim h}{\le} \frac{1}{hT} + \frac{h}{T^3} \lesssim 1/T^2 :: --tune h --scale T :: tight
R \overset{e^{hT} - 1 \lesssim hT}{\le} \frac{1}{hT} + h \lesssim 1/\sqrt T :: --tune h --scale T :: false
R \overset{e^{hb} \le 1 + 2hb}{\le} \frac{1}{hT} + \frac{h}{T^3} \lesssim 1/T^2 :: --tune h --scale T :: undecided; may limit the tuning
R \overset{e^{hb} \le 1 + 2hb}{\le} \frac{1}{hT} + h \lesssim 1/\sqrt T :: --tune h --scale T :: tight
R \overset{e^{hb} \le 1 + 2hb}{\le} \frac{1}{hT} + h \le 2/\sqrt T :: --tune h --scale T :: undecided; what b is
R \overset{1 - hb \le e^{-hb}}{\le} \frac{1}{hT} + \frac{h}{T^3} \lesssim 1/T^2 :: --tune h --scale T :: tight
R \overset{e^x \le 1 + 2x}{\le} \frac{1}{hT} + h \lesssim 1/\sqrt T :: --tune h --scale T :: undecided; what x is
R \overset{e^x \le 1 + 2x}{\le} \frac{1}{hT} + h \lesssim 1/\sqrt T :: --tune h --scale T --define x=2*h :: tight
R \overset{e^x \le 1 + 2x}{\le} \frac{1}{hT} + h \lesssim 1/\sqrt T :: --tune h --scale T --define x=h*T :: false
R \overset{1 + x \le e^x}{\le} \frac{1}{hT} + \frac{h}{T^3} \lesssim 1/T^2 :: --tune h --scale T :: tight
R \overset{e^\epsilon - 1 \le 2\epsilon}{\le} \frac{1}{hT} + h \lesssim 1/\sqrt T :: --tune h --scale T :: tight
R \overset{(1 - h)^{t - s} \le e^{-h(t - s)}}{\le} \frac{1}{hT} + h \lesssim 1/\sqrt T :: --tune h --scale T :: tight
R \overset{e^{hx} \le 1 + (e^h - 1)x}{\le} \frac{1}{hT} + h \lesssim 1/\sqrt T :: --tune h --scale T :: tight
R \overset{e^{hb} \le 1 + hb + h^2 b}{\le} \frac{1}{hT} + \frac{h}{T^3} \lesssim 1/T^2 :: --tune h --scale T :: undecided; may limit the tuning
R \overset{\delta^2 \le \delta}{\le} \frac{1}{hT} + h \lesssim 1/\sqrt T :: --tune h --scale T :: tight
R \overset{\log(1 + h) \le 2\log h}{\le} \frac{1}{hT} + h \lesssim 1/\sqrt T :: --tune h --scale T :: undecided; may limit the tuning
R \overset{\log(1 + h) \le 2\log h}{\le} \frac{1}{hT} + \frac{h}{T^3} \lesssim 1/T^2 :: --tune h --scale T :: tight
R \le \frac{1}{hT} + h \lesssim 1/\sqrt T \quad \text{(since $e^x \le 1 + 2x$ for $x \le 1$)} :: --tune h --scale T :: undecided; what x is
R \overset{h - h^2 L \ge h/2}{\le} \frac{1}{hT} + h \le \frac{L}{10T} + \frac{2}{\sqrt T} :: --tune h --keep L :: false
R \overset{\tau \le m}{\le} T/m + m \lesssim \tau + \sqrt T :: --tune m --scale T --keep tau :: tight
R \le T/m + m + K \overset{K \le m}{\le} T/m + 2m \lesssim \sqrt T :: --tune m --scale T --keep K :: false
R \le T/m + m + K \overset{K \le m}{\le} T/m + 2m \le 2\sqrt{2T} :: --tune m :: undecided; may limit the tuning
R \le h + \frac{\kappa}{nh} \lesssim n^{-1/2}, \quad (1 - 1/\kappa)^n \le 1/n :: --tune h --scale n --assume 'kappa > 1' :: tight
\frac{\log(2/\delta)}{hn} + h \lesssim \sqrt{\frac{\log(1/\delta)}{n}}, \quad \delta \in (0, 1/2) :: --tune h --scale n :: tight
\frac{\log(1/\delta)}{hn} + h \le 2\sqrt{\frac{\log(1/\delta)}{n}} \quad \forall \delta \in (0, 1] :: --tune h :: tight
\frac{1}{ph} + h \le 2/\sqrt p \quad \forall p \in [0, 1] :: --tune h :: tight
R \le 1/h + hT \le 2\sqrt T \quad \text{(since $T \ge 1$)} :: --tune h --assume 'T >= 5' :: tight
R \le 1/h + hT + 1 \le 2.1\sqrt T \overset{(T \ge 100)}{\le} T :: --tune h :: false loose
R &\le 1/h + hT + 1 \\ &\le 2.1\sqrt T \\ &\le T \tag{$T \ge 100$} :: --tune h :: false loose
R \le 1/h + hT + 1 \le 3\sqrt T \quad \forall T \ge T_0 :: --tune h :: undecided; T_0
R \le 1/h + hT + 1 \le 2.1\sqrt T \quad \text{for $T$ large enough} :: --tune h :: undecided; large enough
R \le D^2/h + h \le D \quad \text{where } D \ge \|x_0\| :: --tune h :: false
h^2 + \epsilon/h + \epsilon = O(\epsilon^{2/3}) \quad \text{as } \epsilon \to 0 :: --tune h :: tight
h^2 + \epsilon/h + \epsilon = O(\epsilon) \quad \text{as } \epsilon \to 0 :: --tune h :: false
x/h + h + \log x \ll \sqrt x \quad (x \to \infty) :: --tune h :: tight
1/h + hT \le (1 + o(1)) 2\sqrt T :: --tune h --scale T :: tight
\frac{\log K}{h} + \frac{hT}{2} \le (1 + o(1)) \sqrt{T \log(K)/2} :: --tune h --scale T :: false
1/h + hT + 1 \le (1 + o(1)) 2\sqrt T :: --tune h --scale T :: undecided; 1 + o(1)
1/h + hT \le 1 + (1 + o(1)) \sqrt T :: --tune h --scale T :: undecided; any constant
1/h + hT \le (1 + o(1)) \mathcal N(T) :: --tune h --scale T --define 'N(x)=2*sqrt(x)' :: tight
1/h + hT :: --tune h --scale T --at-most '$(1 + o(1)) \sqrt T$' :: false
1/h + hT \le \sqrt T \quad (T \to \infty) :: --tune h :: false
1/h + hT + 1 \le 2.1\sqrt T \quad (T \to \infty) :: --tune h :: undecided; may not meet
1/h + hT \le \sqrt T \quad \forall T \in \mathbb N,\ \delta \in (0, 1) :: --tune h :: false
h + \frac{d}{nh} \lesssim 1/n \quad (n \gg d) :: --tune h --scale n :: false
h + \frac{d}{nh} + d/n \lesssim \sqrt{d/n} \quad (n \gg d) :: --tune h :: undecided; may not meet
\min_h \{1/h + hT\} \asymp T^{2/3 + o(1)} :: --scale T :: false
C/h + hT \le \sqrt T C/C :: --tune h --scale T :: false
1/h + hT \le (1 + o(1)) T^{1/3} :: --tune h --scale T :: false
1/h + hT \le (1 + o(1)) 2 T :: --tune h --scale T --assume 'T >= 1' :: loose
1/h + hT :: --tune h --scale T --claim '$(1 + o(1)) \sqrt T$' :: tight; only the order
\min_h \{1/h + hT\} = (1 + o(1)) 4\sqrt T :: --scale T :: false
\min_{h > 0} \{1/h + hT\} = 2\sqrt T \le 3\sqrt T ::  :: tight tight
\min_{h > 0} \{1/h + hT\} = 4\sqrt T ::  :: false
\sup_{h > 0} \{ht - h^2/2\} = t^2/4 ::  :: false
\sup_{h > 0} \{ht - h^2/2\} \le t^2/4 ::  :: false
\sup_{h > 0} \{ht - h^2/2\} \le t^2/2 ::  :: tight
\sup_{h > 0} \{ht - h^2/2\} \le t^2 ::  :: undecided; not decided
1/h + hT = 4\sqrt T :: --tune h :: tight
h^4 + \frac{1}{nh} \asymp n^{-2/3} :: --tune h --scale n :: loose
\min_h (h^4 + \frac{1}{nh}) \asymp n^{-2/3} :: --scale n :: false
\min_h (h^2 + \frac{1}{nh}) = 1.89 n^{-2/3} :: --scale n :: tight
\min_{1 \le m \le n} (m + n/m) = 2\sqrt n :: --scale n :: tight; only for n >= 1
\min_{1 \le m \le n} (m + n/m) = 3\sqrt n :: --scale n :: false
\min_h (c/h + h) = c\sqrt 2 ::  :: false
Ch + \frac{C}{nh} \le C\sqrt 2/\sqrt n :: --tune h :: false
1/h + hT \le (2 + o(1)) \sqrt T :: --tune h --scale T :: tight
1/h + hT \le (\sqrt 2 + o(1)) \sqrt T :: --tune h --scale T :: false
h^4 + \frac{1}{nh} \asymp n^{-4/5} :: --tune h --scale n :: tight
h^4 + \frac{1}{nh} \sim n^{-4/5} :: --tune h --scale n :: tight; only the order
\min_h (h + n/h) \sim \sqrt{2n} :: --scale n :: false
\min_h (h + n/h) \sim 3\sqrt n ::  :: false
\min_h (h + n/h + \log n) \sim 2\sqrt n + 5 :: --scale n :: tight
\min_h (h + h^2 + \epsilon/h) \sim \sqrt{2\epsilon} :: --scale 1/epsilon :: false
\min_h (h + n \log(h)/h) \sim \sqrt{2n \log n} :: --scale n --require 'h >= 3' :: tight
\min_h (h + n \log(h)/h) \sim \sqrt{n \log_2 n} :: --scale n --require 'h >= 3' :: tight; only the order
\min_h (h^2 + n/h) \sim 1.89 n^{2/3} :: --scale n :: tight; rounded
\min_h (h^2 + n/h) \sim 1.5 n^{2/3} :: --scale n :: false
\min_h (ah + n/h) \sim 2\sqrt n :: --scale n :: undecided; sqrt(a) times
\min_h (h + n e^{-h}) \sim 2\log n :: --scale n :: undecided; constant was not judged
\min_h (h^2 + n/h) \sim (2.6 n)^{2/3} :: --scale n :: tight; rounded
\min_h (h + 1.5^n/h) \sim 2.2 \cdot 1.5^{n/2} :: --scale n :: false
\min_h (h + 0.1n/h) \sim 3\sqrt{0.1 n} :: --scale n :: false
\min_h (h + 0.1n/h) \sim 2\sqrt{0.1 n} :: --scale n :: tight
\min_h (h + 0.5n/h) \sim 2.2\sqrt{0.5 n} :: --scale n :: false
\min_h (h + n/(10^6h)) \sim 0.1\sqrt{n} :: --scale n :: false
\min_h (h + n/(2h)) \sim \sqrt{2.2 n} :: --scale n :: false
\min_h (h + n/h) \sim 1.9 \sqrt n :: --scale n :: false
\min_h (h + n/h) \sim 2.1 \sqrt n + 0.5 :: --scale n :: false
\min_h (h + n/h) \sim \sqrt{n + 2} :: --scale n :: tight; only the order
\min_h (h + n(d + 2)/h) \sim \sqrt{n(d + 2)} :: --scale n :: tight; only the order
\min_h (h + n/h) \sim \sqrt n + 2\log n :: --scale n :: tight; only the order
\min_h (h + n/h) \sim \sqrt{2n} - \log n :: --scale n :: false
\min_h (h + n/h) \sim 2\lceil\sqrt n\rceil :: --scale n :: tight
\min_h (h + n \log(n)/h) \sim 2\sqrt{n \log(n^2 + 1)} :: --scale n :: false
\min_h (h + n/h) \sim 2n(\sqrt{n + 1} - \sqrt n) :: --scale n :: undecided; main term
\min_h (h + n/h + d) \sim 2\sqrt n :: --scale n --keep d --assume 'd <= log(n)' :: tight
\min_h (h + n/h + d) \sim 2\sqrt n :: --scale n --keep d --assume 'd <= sqrt(n)' :: undecided; main term
\min_h (\frac{1}{h(1 - \gamma)} + hT) \sim 2\sqrt{\frac{T}{1 - \gamma}} :: --scale T :: tight
\min_h (h + n/h + 1) \sim 2\sqrt n :: --set n=100 :: undecided; no --scale
\max_h (nh - h^2) \sim n^2/2 :: --scale n :: false
\min_h (h + n/h) \le 3\sqrt n \sim \sqrt{2n} :: --scale n :: tight false
R \lesssim \min_h (h + n/h) \sim \sqrt{2n} :: --scale n :: tight; only the order
h + n/h \sim \sqrt{2n} :: --tune h --scale n :: false
h + n/h \sim 3\sqrt n :: --tune h --scale n :: tight; depends on the tuning
h + n/h \sim 2n :: --tune h --scale n :: loose
h^4 + \frac{1}{nh} \lesssim n^{-2/3} \asymp 2 n^{-2/3} :: --tune h --scale n :: loose loose
1/h + hT \asymp T^{2/3} \quad \text{for } h = T^{-1/3} :: --tune h --scale T :: loose
1/h + hT \asymp T^{2/3} :: --tune h --scale T --tuning 'h=T^(-1/3)' :: loose
1/h + hT \le 2\sqrt T \quad \text{for } h = 1/T :: --tune h :: tight; not at h = 1/T
M \ge h^4 + \frac{1}{nh} \gtrsim n^{-1/2} :: --tune h --scale n :: undecided; --goal min
M \ge h^4 + \frac{1}{nh} \gtrsim n^{-1/2} :: --tune h --scale n --goal min :: false
M \ge h^4 + \frac{1}{nh} \gtrsim n^{-4/5} :: --tune h --scale n --goal min :: tight
M \ge \inf_h \{h^4 + \frac{1}{nh}\} \gtrsim n^{-1/2} :: --tune h --scale n :: false
a/h + bh \ge 3\sqrt{ab} :: --tune h --goal min :: false
C(h^p + \epsilon/h) \le C\epsilon^{p/(p+1)} :: --tune h --scale 1/epsilon :: tight; from line to line
C(h^p + \epsilon/h) \le C\epsilon :: --tune h --scale 1/epsilon :: false
C/h + hT \le C\sqrt T :: --tune h --scale T :: tight; from line to line
C/h + hT \le \sqrt{CT} :: --tune h :: false
C^2/h + hT \le C\sqrt T :: --tune h :: false
R \lesssim h^2 + \frac{1}{nh} = n^{-2/3} :: --tune h --scale n :: tight; only the order
R \lesssim h^2 + \frac{1}{nh} = n^{-1} :: --tune h --scale n :: false
x^{1+\epsilon}/T + T^{1/2+\epsilon} x^\epsilon \ll x^{1/3+\epsilon} :: --tune T --scale x :: undecided; --define epsilon=0
x^{1+\epsilon}/T + T^{1/2+\epsilon} x^\epsilon \ll x^{1/3+\epsilon} :: --tune T --scale x --define epsilon=0 :: tight
x^{1+\epsilon}/T + T^{1/2+\epsilon} x^\epsilon \ll x^{1/4+\epsilon} :: --tune T --scale x --define epsilon=0 :: false
h^\epsilon + \frac{1}{nh} \lesssim n^{-\epsilon} :: --tune h --scale n :: false
\frac{x \log x}{T} + T^{1/2} \ll_\epsilon x^{1/3+\epsilon} :: --tune T --scale x :: tight
\frac{x \log x}{T} + T^{1/2} \ll x^{1/4+\epsilon} :: --tune T --scale x :: false
\frac{k \log n}{n} + 1/k \le n^{-1/2+o(1)} :: --tune k --scale n :: tight
\frac{k \log n}{n} + 1/k \le n^{-2/3+o(1)} :: --tune k --scale n :: false
T(n) \le 7T(n/2) + O(n^2) = O(n^{\log_2 7}) :: --scale n :: tight
T(n) \le 7T(n/2) + O(n^2) = O(n^2) :: --scale n :: false
"""

PAPER = r"""
\[ \mathbb E\|x\|^2 \le \frac1h + hT \label{lemma} \]
\[ \mathbb E\|x\|^2 \lesssim \frac1h + hT \label{rough} \]
\[ R \le \frac1h + hT \label{regret} \]
\[ f - g \le \frac1h + hT \label{gap} \]
\[ f(x_T) \le g + \frac1h + hT \label{level} \]
\[ %s \label{cor} \]
"""

# Each line: the corollary; the lemma; the verdicts, or words of the error.
COROLLARIES = r"""
\mathbb E\|x\|^2 \le 2\sqrt T :: lemma :: tight
\mathbb E\|x\|^2 \le \sqrt T :: lemma :: false
\mathbb E\|x\|^2 \le \sqrt T :: rough :: tight; only the order
\mathbb E\|x\|^2 \le C\sqrt T :: lemma :: tight
\mathbb E\|x\|^2 \lesssim \sqrt T :: lemma :: tight
\mathbb E\|x\|^2 \asymp T :: lemma :: loose
\mathbb E\|x\|^2 \lesssim 1 \lesssim T :: lemma :: loose false
\mathbb E\|x\|^2 \le T \quad \text{for } T \ge 4 :: lemma :: loose
\mathbb E\|x\|^2 \le \frac1h + hT \le 2\sqrt T :: lemma :: tight
\sqrt T \ge R :: regret :: false
R \le 2\sqrt T \le \epsilon :: regret :: tight
R \le 2\sqrt T \le \epsilon T :: regret :: tight
R \le 2\sqrt T \quad \text{for } h = 1/T :: regret :: tight; not at h = 1/T
\mathbb E\|x_h\| \le 2\sqrt T :: lemma :: error; convert the claim
f \le g + \sqrt T :: gap :: error; convert the claim
f(x_T) - g \le 2\sqrt T :: level :: error; convert the claim
\mathbb P(R > 2\sqrt T) \le \delta :: regret :: error; has no delta
S \le 2\sqrt T :: regret :: tight; taken to hold for S
\mathbb E\|x\|^2 \gtrsim \sqrt T :: lemma :: error; from below
\mathbb E\|x\| \lesssim \sqrt T :: lemma :: error; convert the claim
\sqrt{\mathbb E\|x\|^2} \lesssim \sqrt T :: lemma :: error; convert the claim
R/T \lesssim \sqrt T :: regret :: error; convert the claim
2R \le 2\sqrt T :: regret :: error; convert the claim
"""


def rows(table):
    return [line.split(" :: ") for line in table.strip().splitlines()]


def assert_verdicts(words, paper, expected):
    verdicts, _, said = expected.partition("; ")
    try:
        claims = symrates.check(problem_from_words(words, paper)).claims
        found, reason = " ".join(x.verdict for x in claims), claims[-1].reason
    except InputError as error:
        found, reason = "error", str(error)
    assert (found, said in reason) == (verdicts, True), reason


@pytest.mark.parametrize(("chain", "options", "expected"), rows(CHAINS))
def test_chain(chain, options, expected):
    assert_verdicts(["--bound", f"${chain}$", *shlex.split(options)], None, expected)


@pytest.mark.parametrize(
    ("chain", "tuned", "scale"),
    [
        (r"R \le h + \frac{d}{nh} \lesssim n^{-1/2}, \quad n \ge d", "h", "n"),
        (r"\frac{x \log x}{T} + T^{1/2} \ll_\epsilon x^{1/3+\epsilon}", "T", "x"),
    ],
)
def test_a_verdict_does_not_rest_on_sympys_cache(chain, tuned, scale):
    """Once the cache has dropped a symbol, an equal one is another object."""
    words = ["check", "--bound", f"${chain}$", "--tune", tuned, "--scale", scale]
    run = subprocess.run(
        [sys.executable, "-m", "symrates", *words],
        env=os.environ | {"SYMPY_CACHE_SIZE": "1"},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert "Claim 1 is tight" in run.stdout


@pytest.mark.parametrize(("corollary", "lemma", "expected"), rows(COROLLARIES))
def test_corollary(corollary, lemma, expected, tmp_path):
    (paper := tmp_path / "main.tex").write_text(PAPER % corollary)
    words = ["--eq", lemma, "--tune", "h", "--scale", "T", "--claim", r"$\eqref{cor}$"]
    assert_verdicts(words, paper, expected)


@pytest.mark.parametrize(
    ("bound", "claim", "expected"),
    [
        (r"$\eqref{regret}$", r"$\eqref{cor}$", "error; convert the claim"),
        (r"$\eqref{regret}$", r"$\eqref{cor}^2$", "tight"),
        (r"$\sqrt{\eqref{regret}}$", r"$\eqref{cor}$", "tight"),
    ],
)
def test_a_corollary_on_a_power_may_be_converted(bound, claim, expected, tmp_path):
    (paper := tmp_path / "main.tex").write_text(PAPER % r"\sqrt R \lesssim T^{1/4}")
    words = ["--bound", bound, "--tune", "h", "--scale", "T", "--claim", claim]
    assert_verdicts(words, paper, expected)


def test_a_corollary_that_is_added_to_a_problem_says_what_was_not_judged(tmp_path):
    (paper := tmp_path / "main.tex").write_text(PAPER % r"R \le \sqrt T")
    problem = symrates.build_problem(paper=paper, eq="regret", tune="h", scale="T")
    (judgement,) = symrates.check(problem, claim=r"$\eqref{cor}$").claims
    assert judgement.claim.rate and "only the order" in judgement.reason


def test_a_refuted_constant_is_shown_as_a_value():
    chain = r"$1/h + hT \le (1 + o(1)) \sqrt T$"
    result = CliRunner().invoke(main, ["check", "--bound", chain, "--tune", "h", "--scale", "T"])
    assert result.exit_code == 1 and "right value" in result.stdout


def test_a_reason_limits_only_the_rows_from_its_own_on(tmp_path):
    (paper := tmp_path / "main.tex").write_text(
        r"\begin{align} R &\le 1/h + h + h^2 L \label{a} \\"
        r"&\le 1/h + 2h && \text{(since $h \le 1/L$)} \label{b} \end{align}"
    )
    counts = [len(symrates.build_problem(paper=paper, eq=eq, tune="h").require) for eq in "ab"]
    assert counts == [0, 1]


def test_a_later_member_does_not_hide_a_constant_of_one_term():
    problem = symrates.build_problem(r"$R \le C/h + hT \le C\sqrt T$", tune="h")
    assert {x.name for x in problem.keep} == {"C", "T"}
