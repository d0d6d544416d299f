"""Chains, remarks, recursions and names that hold a symbol, as they become a problem."""
# ruff: noqa: E501

import shlex

import pytest

import symrates
from symrates.cli.options import problem_from_words
from symrates.errors import InputError
from symrates.problem.plain import plain

# Each line: the bound, as LaTeX or after "plain"; its options; the entries that it must give.
READ = r"""
R \le \foo{x} \le a/h + h b :: --tune h :: bound a/h + h*b
a/h + h \le \bar{} \le 2 :: --tune h :: bound a/h + h; at_most 2
R \le a/h + h = 2\sqrt a \lesssim a + 1 :: --tune h :: bound a/h + h; at_most 2*sqrt(a); rate a + 1
R \ll 1/h + hT \sim \sqrt T :: --tune h :: bound 1/h + h*T; rate sqrt(T)
R = O(1/h + hT) \le 2\sqrt T :: --tune h :: bound O(1/h + h*T); rate 2*sqrt(T)
R \le D/h + hT \le C\sqrt T \le \epsilon :: --tune h --scale T :: bound D/h + h*T; rate C*sqrt(T)
R \le D/h + hT = O(\sqrt T) :: --tune h :: bound D/h + h*T
R \le D/h + hT = O(\sqrt T) :: --tune h --scale T :: bound D/h + h*T; rate O(sqrt(T))
R \le 5F + 1/(hT) + h \lesssim F + O(1/T) :: --tune h --scale T :: bound 5*F + 1/(h*T) + h; rate O(F + O(1/T))
R \le 1/h + hT \ge 1 :: --tune h :: bound 1/h + h*T; rate Omega(1)
R \le h + 1/h =: B(h) :: --tune h :: bound h + 1/h
R \le h + 1/h < \infty :: --tune h :: bound h + 1/h
R \le h + 1/h \to 0 :: --tune h :: bound h + 1/h
R \le h + A \le 2 A :: --tune h --define A=1/h :: bound 2*A; define A 1/h
R \ge p - p^2 \ge 1/4 :: --tune p :: bound p - p^2; goal max; at_most 1/4
R = \Omega(p - p^2) :: --tune p :: bound Omega(p - p^2); goal max
a/h + h \ge R :: --tune h --goal min :: bound a/h + h
R \le \min_{1 \le k \le n} \{ n/k + k \} + 1 :: --scale n :: bound n/k + k + 1; tune k; require k >= 1; require k <= n
R \le C \inf_{h, k > 0} (h + k/h + 1/k) ::  :: bound C*(h + k/h + 1/k); tune h; tune k
R = O(\underset{k}{\min}\ n/k + k) :: --scale n :: bound O(n/k + k); tune k
R \ge \max_{p \in [0,1]} (p - p^2) ::  :: bound p - p^2; tune p; goal max; require p <= 1
R \le 1 - \min_{0 < k < 1} (k + 1/k) ::  :: bound 1 - inf(k + 1/k, k, 0, 1)
R \le \max_{0 < k < 1} (k - k^2) ::  :: bound sup(k - k^2, k, 0, 1)
\min_{t \le T} \|g_t\|^2 \le 1/h + h :: --tune h :: bound 1/h + h
R \le \min_{t \le T} \|g_t\| + 1 ::  :: bound min_t_le_T_norm_g_t + 1
R \le 1/h + h, \quad \text{for all } h \le 1/L :: --tune h :: bound 1/h + h; require h <= 1/L
R \le 1/h + h \qquad \forall h \in (0, 1],\ T \ge 1 :: --tune h :: bound 1/h + h; require 0 < h <= 1
h L \le 1 \implies R \le 1/h + h :: --tune h :: bound 1/h + h; require h*L <= 1
R \le 1/h + A \quad \text{where $A = h s$ and $h L \le 1$} :: --tune h :: bound 1/h + A; define A h*s; require h*L <= 1
R \le \Delta t + 1/\Delta t \quad (\Delta t < 1) :: --tune Delta_t :: bound Delta_t + 1/Delta_t; require Delta_t < 1
R = \tilde\Omega(p - p^2) :: --tune p :: bound Omega(softO(p - p^2)); goal max
R + S/h \le 1/h + h :: --tune h :: bound 1/h + h
K(h + 1) + 1/h :: --tune h --constant K :: bound K*(h + 1) + 1/h
R \le 1/h + h \quad (h = 1) :: --tune h :: bound 1/h + h
R \le 1/h + h \quad \text{with probability } 1 - \delta :: --tune h :: bound 1/h + h
R \le 1/h + h \quad a.s. :: --tune h :: bound 1/h + h
R &\le h \\ &\quad + 1/h && \text{by (3)} \\ &\overset{(a)}{\le} 2 :: --tune h :: bound h + 1/h; at_most 2
x &\le y \\ -R &\le h + 1/h :: --tune h :: bound h + 1/h
R &\le h + 1/h \\ &- c :: --tune h :: bound h + 1/h - c
R \le 1/h + \sum_{t=1}^T \frac{h \|g_t\|^2}{2} :: --tune h :: bound 1/h + h*sum_t_norm_g_t_pow_2/2
R \le \sum_{t=1}^T (a_t/h + h) :: --tune h :: bound sum_t_a_t/h + h*sum(1, t, 1, T)
\frac{1 + \sum_{t=1}^T \eta_t^2}{\sum_{t=1}^T \eta_t} :: --tune eta_t --require 'eta_t <= 1' :: bound (1 + sum(eta(t)^2, t, 1, T))/sum(eta(t), t, 1, T); require eta(t) <= 1
T(n) \le 2T(n/2) + cn :: --scale n :: bound T(n); step T(n) <= 2*T(n/2) + c*n
a_{k+1} = (1 - c/k) a_k + 1/k^2 :: --scale k :: bound a(k); step a(k + 1) <= (1 - c/k)*a(k) + 1/k^2; step a(1) <= a_1
r^{(t)} \le \rho r^{(t-1)} + s ::  :: bound r(T); step r(t) <= rho*r(t - 1) + s; step r(0) <= r_0
\mathbb E[f(x_{t+1})] - f^* \le (1 - h)(\mathbb E[f(x_t)] - f^*) + h^2 :: --tune h --scale T :: bound r(T); step r(t + 1) <= (1 - h)*r(t) + h^2; step r(0) <= r_0
\mathbb E_t\|x^{t+1}\|^2 \le (1 - h_t)\|x^t\|^2 + h_t^2 :: --tune h_t --scale T --recursion 'r(1) <= D' :: bound r(T); step r(t + 1) <= (1 - h(t))*r(t) + h(t)^2; step r(1) <= D
\|x_{t+1}\|^2 \le \|x_t\|^2 - h \|g_t\| + \|x_t\| :: --tune h --scale T :: bound r(T); step r(t + 1) <= r(t) - h*e(t) + sqrt(r(t)); step r(0) <= r_0
V^{t+1} \le (1 - h) V^t + (q)^t :: --tune h --scale T :: bound V(T); step V(t + 1) <= (1 - h)*V(t) + q^t; step V(1) <= V_1
r_{k+1} \le (1 - h) r_k + h^2 \le (1 - h)^k r_1 + h :: --tune h --scale k :: bound (1 - h)^k*r_1 + h
\frac{f(x_0) - \min_x f(x)}{h} + h (\mathbb E g(x) - \underline g) :: --tune h :: bound f_of_x_0_minus_min_x_f_of_x/h + h*E_g_of_x_minus_g_under
\frac{\max_x g(x) - \min_x g(x)}{h} + h :: --tune h :: bound max_x_g_of_x_minus_min_x_g_of_x/h + h
\mu(|f|) \le h \mu(|f|^2)^{1/2} + N^+ \frac1h \cdot :: --tune h :: bound h*sqrt(mu_of_abs_f_pow_2) + N_plus*1/h
h^* = \arg\min_h \; & h + 1/h ::  :: bound h + 1/h; tune h
\Delta_k - \Delta_{k+1} \ge \Delta_k^2/L :: --scale k :: bound Delta(k); step Delta(k) - Delta(k + 1) >= Delta(k)^2/L; step Delta(0) <= Delta_0
(1 + h) \|x_{t+1}\|^2 \le \|x_t\|^2 + h^2 :: --tune h --scale T :: bound r(T); step (1 + h)*r(t + 1) <= r(t) + h^2; step r(0) <= r_0
a_{t+1} \ge (1 - h) h a_t :: --tune h :: bound (1 - h)*h*a_t; goal max
C_n = n + \frac2n \sum_{k=0}^{n-1} C_k :: --scale n :: bound C(n); step C(n) <= n + 2/n*sum(C(k), k, 0, n - 1)
f(x_{t+1}) - f(x_t) \le -h_t G + h_t^2 :: --tune h_t :: bound -h_t*G + h_t^2
x_{t+1} = x_t - h g_t :: --tune h :: bound x_t - h*g_t
f(x_{t+1}) \le f(x_t) - h + h^2 :: --tune h --constant '$f(x_t)$' :: bound f_of_x_t - h + h^2
a_n h + 1/h :: --tune h --scale n :: bound a_n*h + 1/h; keep a_n
a_n h + 1/h :: --tune h --scale n --constant a_n :: bound a_n*h + 1/h
C_\delta h + 1/h :: --tune h --keep delta :: bound C_delta*h + 1/h; keep delta; keep C_delta
\lambda_{\min} h + \sigma_{noise}/h :: --tune h --scale n :: bound lambda_min*h + sigma_noise/h
\lambda_{k+1} + k :: --tune k --define 'lambda(j)=1/j' :: bound lambda(k + 1) + k
C_h h + 1/h :: --tune h --constant C_h :: bound C_h*h + 1/h
t + \mathcal N(2t) :: --tune t --define '$\mathcal N(x)$=1/x' :: bound t + N_cal(2*t)
\|f_h\|^2 + 1/h :: --tune h --define '$\|f_h\|^2$=h' :: bound norm_f_h^2 + 1/h; define norm_f_h sqrt(h)
|V|/h + D(x, y) h :: --tune h --keep '|V|' --keep 'D(x, y)' :: bound abs_V/h + D_of_x_y*h; keep abs_V; keep D_of_x_y
|a - h| + \eta(L h) :: --tune h --tune eta :: bound abs(a - h) + eta*L*h
q^T D + 1/q :: --tune q :: bound q^T*D + 1/q
E \le \Delta t + 1/\Delta t \le 2 :: --tune '$\Delta t$' :: bound Delta_t + 1/Delta_t; at_most 2
E \le |S| + 1/|S| \le 2 :: --tune '$|S|$' :: bound abs_S + 1/abs_S; at_most 2
1/h + 2 & h \le 3 :: --tune h :: bound 1/h + 2*h; at_most 3
P\Set{x \ge 1} \le h + |f|(x)/h :: --tune h :: bound h + abs_f_of_x/h
R \le \nabla f(x)^T (y - x) + \|x^*\|/h :: --tune h :: bound nabla_f_of_x_pow_T_of_y_minus_x + norm_x_star/h
\mathrm{sum}/h + \text{sup} \cdot \mathrm{dim} \cdot h n^0 :: --tune h --scale n :: bound sum/h + sup*dim*h*n^0
plain R <= log(|V|)/h + h*σ² <= 2*sqrt(σ²*log(|V|)) :: --tune h :: bound log(abs_V)/h + h*sigma^2; at_most 2*sqrt(sigma^2*log(abs_V))
R \le k + n/k \quad \text{for } k = 1, 2, \dots, n :: --tune k :: bound k + n/k; require k >= 1 and k <= n
R \le k + n/k \quad \forall k \in [n] :: --tune k :: bound k + n/k; require k >= 1 and k <= n
R \le \sqrt{\min_{k=1,\dots,n} (k + n/k)} ::  :: bound sqrt(k + n/k); tune k; require k >= 1; require k <= n
\sup_x |g(x)| h^2 + \max|g| / h :: --tune h :: bound h^2*sup_x_abs_g_of_x + max_abs_g/h
\Delta/h + h \Delta t :: --tune h :: bound Delta/h + h*Delta*t
h + \log N(h) :: --tune h --define '$\log N(h)$=1/h' :: bound h + log(N(h))
h + \log|V| :: --tune h --define '$\log(|V|)$=1/h' :: bound h + log(abs_V); define abs_V exp(1/h)
c h^4 + \frac{1}{nh} + o(h^4 + \frac{1}{nh}) :: --tune h :: bound c*h^4 + 1/(n*h) + O(h^4 + 1/(n*h))
\frac{1}{h} + h^4 + o(1/h) + o(h^4) + c :: --tune h :: bound 1/h + h^4 + c + O(1/h + h^4)
R \in O(1/h + hT) \subseteq O(\sqrt T) :: --tune h :: bound O(1/h + h*T); rate O(sqrt(T))
R \le 1/h + hT \lesssim_{\log} \sqrt T :: --tune h :: bound 1/h + h*T; rate softO(sqrt(T))
R \underset{\sim}{>} h - h^2 :: --tune h :: bound h - h^2; goal max
\mathbb P(R > h + 1/h) \le \delta :: --tune h :: bound h + 1/h
\Pr[\|f_h\| \le h + 1/h] \ge 1 - \delta :: --tune h :: bound h + 1/h
P(R < h - h^2) \le \delta :: --tune h :: bound h - h^2; goal max
P(R > h) \le e^{-h} + h :: --tune h :: bound exp(-h) + h
h^* = \arg\min_h \{h + a/h\} = \sqrt a ::  :: bound h + a/h; tune h
\operatorname*{arg\,max}_{0 < h \le 1} h - h^2 ::  :: bound h - h^2; tune h; goal max; require h <= 1
c h \le R \le h + 1/h :: --tune h :: bound h + 1/h
R + h \le 2h + 1/h :: --tune h :: bound 2*h + 1/h
\frac1h \|f_h\| \le h + 1/h :: --tune h :: bound h + 1/h
R \le h \text{ Var}(X) + \frac1h \text{ polylog } n :: --tune h :: bound h*Var_of_X + 1/h*polylog(n)
R \le h + 1/h \label{a} \\ -S \le 1 :: --tune h :: bound h + 1/h
\resizebox{\hsize}{!}{$R \le h + 1/h$} :: --tune h :: bound h + 1/h
h_n + \frac{1}{n h_n} :: --tune h --scale n :: bound h_n + 1/(n*h_n); define h_n h
\frac{1 + \sum_{t=1}^T h_t^2}{\sum_{t=1}^T h_t} :: --tune h --require 'h <= 1' :: bound (1 + sum(h(t)^2, t, 1, T))/sum(h(t), t, 1, T); require h(t) <= 1
R \le 1/h + h \quad \text{(for all $h \le 1/L$)} :: --tune h :: bound 1/h + h; require h <= 1/L
R \le 1/h + h \quad \text{[since $h \le 1/L$]} :: --tune h :: bound 1/h + h; require h <= 1/L
R \le 1/h + h \quad \text{for \(h \le 1/L\)} :: --tune h :: bound 1/h + h; require h <= 1/L
R \le 1/h + h \quad \text{\textit{(if $h \le 1/L$).}} :: --tune h :: bound 1/h + h; require h <= 1/L
R \le 1/h + h && \text{(by Lemma 3 or 4, since $h \le 1/L$)} :: --tune h :: bound 1/h + h; require h <= 1/L
R \le 1/h + h \tag{$h \le 1/L$} :: --tune h :: bound 1/h + h; require h <= 1/L
R \le 1/h + h \tag*{as $h \le 1/L$} :: --tune h :: bound 1/h + h; require h <= 1/L
R \overset{h \le 1/L}{\le} 1/h + h :: --tune h :: bound 1/h + h; require h <= 1/L
R \stackrel{(a), (h \le 1/L)}{\le} 1/h + h :: --tune h :: bound 1/h + h; require h <= 1/L
R \underset{\text{if $h \le 1/L$}}{\le} 1/h + h :: --tune h :: bound 1/h + h; require h <= 1/L
R \le^{h \le 1/L} 1/h + h :: --tune h :: bound 1/h + h; require h <= 1/L
R \le 1/h + h \quad \text{(since $\|x_{t+1} - x_t\| \le h G$)} :: --tune h :: bound 1/h + h
R \le 1/h + h \quad \text{(since $p_{t,i} \ge h/K$)} :: --tune h :: bound 1/h + h
R \le 1/h + h \quad \text{(since $\sigma_j \le 1/h$)} :: --tune h :: bound 1/h + h
R \le 1/h + h \quad \text{for } j > h :: --tune h :: bound 1/h + h
R \le 1/h + h \quad \text{(since $\sum_{j > h} j^{-2} \le 1/h$)} :: --tune h :: bound 1/h + h
R \le 1/h + h \quad \text{(since $|X| > h$)} :: --tune h :: bound 1/h + h
R \le 1/h + h \quad \text{(since $V_t \succeq h I$)} :: --tune h :: bound 1/h + h
R \le 1/h + h \quad \text{(since $\|f - f_h\|_\infty \le h$)} :: --tune h :: bound 1/h + h
R \le 1/h + h + \underbrace{h A_t}_{\le 0} \le 1/h + h :: --tune h :: bound 1/h + h
R \le 1/h + h - \underbrace{h (1 - hL) \|g\|^2}_{\ge 0} \le 1/h + h :: --tune h :: bound 1/h + h; require h*(1 - h*L)*norm_g^2 >= 0
R \le 1/h + h \quad \text{(since $\mathrm{Var}(f) \le \frac{1}{nh}$)} :: --tune h :: bound 1/h + h
R \le 1/h + h \quad \text{(since $ab \le a^2/h + h b^2$)} :: --tune h :: bound 1/h + h
R \le 1/h + h \quad \text{(since $d \log(1/\delta) \le h$)} :: --tune h :: bound 1/h + h; require d*log(1/delta) <= h
R \overset{h \|A\| \le 1}{\le} 1/h + h :: --tune h :: bound 1/h + h; require h*norm_A <= 1
R \le 1/h + h \quad \text{(using $1 - hL \le e^{-hL}$)} :: --tune h :: bound 1/h + h
R \le 1/h + h \quad \text{(since $e^{hL} \le 2$)} :: --tune h :: bound 1/h + h; require exp(h*L) <= 2
R \le 1/h + h \quad \text{(since $\mathbb E\|\xi\|^2 \le 1/h$)} :: --tune h :: bound 1/h + h
R \le 1/h + h \quad \text{(since $d_{\mathrm{eff}} \le 1/h$)} :: --tune h :: bound 1/h + h
R \le 1/h + h \quad \text{(since $p_a \ge h/K$)} :: --tune h :: bound 1/h + h
R \le 1/h + h \quad \text{(by $2hab \le h a^2 + h b^2$)} :: --tune h :: bound 1/h + h
R \le 1/h + h \quad \text{(since $L \le 1/h$)} :: --tune h :: bound 1/h + h; require L <= 1/h
R \overset{L + \mu \le 2/h}{\le} 1/h + h :: --tune h :: bound 1/h + h; require L + mu <= 2/h
R \overset{\lambda_{\max}(A) \le 1/h}{\le} 1/h + h :: --tune h :: bound 1/h + h; require lambda_max_of_A <= 1/h
R \overset{L_i \le 1/h}{\le} 1/h + h :: --tune h :: bound 1/h + h; require L_i <= 1/h
R \overset{\tau \le \frac{1}{hL}}{\le} 1/h + h :: --tune h :: bound 1/h + h; require tau <= 1/(h*L)
R \le b + h \overset{b^2 \le L/h}{\le} 1/h + h :: --tune h :: bound 1/h + h
R \overset{e^{-h} \le 1 - h + h^2/2}{\le} 1/h + h :: --tune h :: bound 1/h + h
R \overset{(1 - h)^T \le e^{-hT}}{\le} 1/h + hT :: --tune h :: bound 1/h + h*T
R \overset{e^{hL} \le 1 + 2hL}{\le} 1/h + hL :: --tune h :: bound 1/h + h*L; require L*h <= 5/4
R \overset{-\log(1 - h) \le h + h^2}{\le} 1/h + h :: --tune h :: bound 1/h + h; require h <= 17/25
R \overset{e^{h/4} \le 1 + h/2}{\le} 1/h + h :: --tune h :: bound 1/h + h; require h/4 <= 5/4
R \overset{e^{200h} \le 1 + 400h}{\le} 1/h + h :: --tune h :: bound 1/h + h; require 200*h <= 5/4
R \overset{\frac{1}{1 - h} \le e^{2h}}{\le} 1/h + h :: --tune h :: bound 1/h + h; require 2*h <= 1.59
R \overset{L + \mu \le 2/h}{\le} \frac{1}{\mu h} + h :: --tune h :: bound 1/(mu*h) + h; require L + mu <= 2/h
R \overset{L \le (1 - \beta)/h}{\le} 1/h + h :: --tune h :: bound 1/h + h; require L <= (1 - beta)/h
R \overset{e^{-nh/8} \le \frac{1}{nh}}{\le} \frac{1}{nh} + h :: --tune h :: bound 1/(n*h) + h
R \overset{e^h - 1 \lesssim h}{\le} 1/h + h :: --tune h :: bound 1/h + h; require h <~ 1
R \overset{\log h \le h^{1/10}}{\le} 1/h + h :: --tune h :: bound 1/h + h
R \overset{\log h \lesssim h^{1/100}}{\le} 1/h + h :: --tune h :: bound 1/h + h
R \overset{\frac{e^{-h}}{(1 - e^{-h})^2} \le \frac{1}{h^2}}{\le} 1/h + h :: --tune h :: bound 1/h + h
R \overset{\|Q - Q^*\|_\infty \le 1/h}{\le} 1/h + h :: --tune h :: bound 1/h + h
R \overset{\|V_t^{-1}\| \le 1/h}{\le} 1/h + h :: --tune h :: bound 1/h + h
R \overset{L_t \le 1/h}{\le} 1/h + h :: --tune h :: bound 1/h + h
R \overset{\beta \le \frac{2}{hn}}{\le} \frac{2}{hn} + h :: --tune h :: bound 2/(h*n) + h
R \le 1/h + h \quad \text{(since $nh \ge \log(1/h)$)} :: --tune h :: bound 1/h + h; require n*h >= log(1/h)
R \le 1/h_x + h_y \quad \text{(since $h_x \le h_y$)} :: --tune h_x,h_y :: bound 1/h_x + h_y; require h_x <= h_y
R \le 1/h + h \quad \text{(since $r_t \le h G$)} :: --tune h :: bound 1/h + h
R \le 1/h + h \quad \text{(since $x_t - h g_t \in \mathcal X$)} :: --tune h :: bound 1/h + h
R \le 1/h + h \quad \text{(since $x_{t+1} = x_t - h g_t$)} :: --tune h :: bound 1/h + h
R \le 1/h + h \quad \text{(since $\le 1$)} :: --tune h :: bound 1/h + h
R \le 1/h + h \quad \text{(since $h \langle a, b \rangle \le h^2 + \|a\|^2$)} :: --tune h :: bound 1/h + h
R \le 1/h + h \quad \text{(since $\|A\| \le 1/h$)} :: --tune h :: bound 1/h + h; require norm_A <= 1/h
R \le 1/h + h + \underbrace{(hL - 1)}_{\le 0} \|x\| \le 1/h + h :: --tune h :: bound 1/h + h; require h*L - 1 <= 0
R \le \underbrace{A}_{\le h} + \underbrace{h \|x\|}_{\le 1} \overset{\text{Lem. 2}}{\le} 1/h + h \tag{3} :: --tune h :: bound 1/h + h
\sum_{t=1}^T h_t + 1/h_T \quad \text{(as $h_{t+1} \le h_t$)} :: --tune 'h(t)' :: bound sum(h(t), t, 1, T) + 1/h(T)
F^{-1}(1 - a)/h + h L^{-1}(1 + a) :: --tune h :: bound F_pow_minus_1_of_1_minus_a/h + h/L*(1 + a)
R \le x/h + h \log_3 x :: --tune h :: bound x/h + h*log(x)/log(3)
R \le 1/(hT) + h \le \epsilon :: --tune h --scale T --target epsilon :: bound 1/(h*T) + h
R \le 1/(hT) + h \le \frac\epsilon2 :: --tune h --scale T --target epsilon :: bound 1/(h*T) + h
R \le 1/(hT) + h \le \epsilon^2 :: --tune h --scale T --target level :: bound 1/(h*T) + h
plain R ≤ 1/(h*T) + h ≤ ε :: --tune h --scale T --target epsilon :: bound 1/(h*T) + h
R \le 1/h + h \quad \text{(since $\|x_{t+1} - x_t\| \le h$)} :: --tune h :: bound 1/h + h
R \le 1/h + h \quad \text{(since $1/L \ge 2h$)} :: --tune h :: bound 1/h + h; require 1/L >= 2*h
R \le 1/h + h \quad \text{(since $h \ge \|z\|$)} :: --tune h :: bound 1/h + h; require h >= norm_z
R \le 1/h + \|z\| \le 1/h + h \quad \text{(since $\|z\| \le h$)} :: --tune h :: bound 1/h + h
R &= 1/h + A && (-y \stackrel{d}{=} y) \\ &\le 1/h + h :: --tune h :: bound 1/h + h
plain MSE(f, h)^2 <= h + 1/h :: --tune h :: bound h + 1/h
plain R <= D/h + h <= 2*sqrt(D) :: --tune h :: bound D/h + h; at_most 2*sqrt(D)
plain E[x] ≲ min_k(n/k + k) << sqrt(n) :: --scale n :: bound n/k + k; tune k; rate sqrt(n)
plain R >= p - p^2 :: --tune p :: bound p - p^2; goal max
plain r(t+1) <= (1 - h)*r(t) + h^2 :: --tune h --scale T :: bound r(T); step r(t + 1) <= (1 - h)*r(t) + h^2; step r(0) <= r_0
"""

REFUSED = r"""
a/h + h \ge R_T :: --tune h :: from right to left
N(h + 1) + 1/h :: --tune h :: may depend on h
\omega_i^\beta + 1/\beta :: --tune beta :: a label
h + \log^{[2]} n :: --tune h :: an iterated
h + \int_h^1 \sqrt{N(u, F)} du :: --tune h :: give the function
a \le b \ge h + 1/h :: --tune h :: both ways
B \le h^2, \quad V \le 1/h :: --tune h :: several formulas
h + 1/h \quad c :: --tune h :: it may be a factor
R \le 1/h + h \\ (1 + c) :: --tune h :: a new formula
R \le 0,5 h + 1/h :: --tune h :: decimals take a point
R \le h + 1/h \quad \text{unless } h \le 1 :: --tune h :: may restrict the tuning
R \le h + 1/h \quad \text{if } h \le \foo :: --tune h :: may restrict the tuning
R \le h + 1/h + \text{lower order terms} :: --tune h :: not a name
R \preceq h + 1/h :: --tune h :: does not compare sizes
R \ll_h h + 1/h :: --tune h :: depends on a tuned symbol
R \le O_h(1) + 1/h :: --tune h :: depends on a tuned symbol
h + \psi(nh) :: --tune h --scale n :: \psi(nh) may depend on h
\|f_h - f\| + 1/n :: --tune h --scale n :: --define 'norm_f_h_minus_f=...'
\|f_\lambda\| + h :: --tune h --define lambda=1/h :: may depend on h
\|x_T\|/h + h :: --tune h --scale T :: --keep norm_x_T
\lambda_k + k/n :: --tune k --scale n --keep lambda_k :: --constant lambda_k
\sum_{j > k} \lambda_j + k :: --tune k :: --define 'lambda(j)=...'
t + \mathcal N(t) :: --tune t --define '$\mathcal N$=$\lambda^{-1/p}$' :: "N_cal(lambda)"
\mathbb E\|x_{k+1}\|^2 \le \|x_k\|^2 + h \|x_k\|^4 :: --tune h :: not linear
|S| + \|x_S\| :: --tune '$|S|$' :: may depend on abs_S
x - \{x/h\} + h :: --tune h :: fractional part
|2|x| - h| :: --tune h :: which bars
h^4 + 1/h + o(h^2) :: --tune h :: no order of its own
h + \sup_x (h - 1) a_x :: --tune h :: may depend on h
R - h T \le 1/h :: --tune h :: changes with the tuning too
h R + S \le 1 + h^2 T :: --tune h :: changes with the tuning too
h \sum_t a_t + 1/h :: --tune h --scale T :: may depend on the scale T
h + \log_+(1/h) :: --tune h :: cut this log off
2 h R \le 1 + h^2 T :: --tune h :: changes with the tuning too
\exp(h \mathbb E[X]) \le n e^{h^2} :: --tune h :: changes with the tuning too
plain 2*h*R <= 1 + h^2*T :: --tune h :: changes with the tuning too
h + N_1(h) :: --tune h --define 'N(x)=1/x' :: N_1(h) may depend on h
k + a_{ijk} :: --tune k :: may depend on k
h + \sum_j \frac{\mu_j}{\mu_j + h} :: --tune h --define 'mu(j)=j^-2' :: write the limits
\|x^{t+1}\| \le (1 - h)\|x^t\| + G^t :: --tune h :: may be a term
R \not\le h + 1/h :: --tune h :: does not compare sizes
R \le \max_h (h - n h^2) :: --scale n :: add --goal max
R \le h + 1/h \quad \text{(since h \le 1)} :: --tune h :: may restrict the tuning
R \le h + 1/h \eqno(h \le 1) :: --tune h :: may restrict the tuning
R \overset{\substack{h_1 \le 1 \\ T > 1}}{\le} h_1 + 1/h_1 :: --tune h_1 :: may restrict the tuning
R \le h + 1/h \quad \text{(as $h \le 1$ or $h \ge 2$)} :: --tune h :: alternatives
R \le 1/(hT) + h \le \epsilon^2 :: --tune h --scale T --target epsilon :: --target level
\sqrt\epsilon \ge 1/(hT) + h :: --tune h --scale T --target epsilon --goal min :: --target level
R \ll x/h + h \log_3 x :: --tune h :: an iterated log
R \le 1/h + hT :: --tune h --when 'T > 1' :: goes with a claim
plain R <= <= h :: --tune h :: is empty
"""


def rows(table):
    return [line.split(" :: ") for line in table.strip().splitlines()]


def read(bound, options):
    bound = bound.removeprefix("plain ") if bound.startswith("plain ") else f"${bound}$"
    return problem_from_words(["--bound", bound, *shlex.split(options)], None)


def summary(problem, options):
    def written(formula):
        return plain(formula.written, written=True)

    found = [f"bound {written(problem.bound)}"]
    found += [f"tune {x}" for x in problem.tune if "--tune" not in options]
    found += [f"keep {x}" for x in problem.keep if not problem.keeps_all]
    found += ["goal max"] * (problem.goal == "max")
    found += [f"define {name} {written(part)}" for name, part in problem.define.items()]
    found += [f"require {written(x)}" for x in problem.require]
    found += [f"step {written(x)}" for x in problem.recursion]
    for claim in problem.claims:
        found.append(
            f"rate {written(claim.rate)}" if claim.rate else f"at_most {written(claim.at_most)}"
        )
    return "; ".join(found)


@pytest.mark.parametrize(("bound", "options", "expected"), rows(READ))
def test_read(bound, options, expected):
    assert summary(read(bound, options), options) == expected


@pytest.mark.parametrize(("bound", "options", "said"), rows(REFUSED))
def test_refused(bound, options, said):
    with pytest.raises(InputError) as error:
        read(bound, options)
    assert said in str(error.value)


def test_the_notes_say_which_member_is_taken_and_which_is_not_judged():
    notes = " ".join(read(r"R \le a/h + h \le 2\sqrt a \le \epsilon", "--tune h").notes)
    assert "member 2 of 4" in notes and "Member 3 is claim 1" in notes
    assert r"Member 4, \epsilon, is not judged" in notes


def test_the_notes_say_that_a_step_between_tuned_members_is_not_judged():
    problem = read(r"R \le 1/h + h \le 1/h + h/4 \le 1", "--tune h")
    assert "The steps that lead to member 3 are not judged." in problem.notes


def test_a_reason_that_is_no_condition_is_listed():
    problem = read(r"R \le 1/h + h \quad \text{(as $\|x_t\| \le h$)}", "--tune h")
    assert any("add --require" in note for note in problem.notes)


def test_a_log_beside_another_term_of_a_numerator_is_positive():
    problem = read(r"h + \frac{K + \log(1/\delta)}{nh}", "--tune h")
    assert [plain(x.written) for x in problem.implied] == ["delta < 1"]


def test_the_log_of_a_function_may_be_defined():
    problem = read(r"h + \frac{\log N(h/2)}{n}", r"--tune h --scale n --define '$\log N(u)$=1/u'")
    assert plain(symrates.derive(problem).cases[0].rate) == "n^(-1/2)"


def test_a_quantity_keeps_its_looks():
    problem = read(r"\left\lVert x_0 - x^\star \right\rVert^2/h + h", "--tune h")
    assert problem.latex == {"norm_x_0_minus_x_star": r"\|x_0 - x^\star\|"}
    assert problem.quantities == {"norm_x_0_minus_x_star": "‖x_0 - x^⋆‖"}


@pytest.mark.parametrize("typed", [r"x^\top A x", r"\|\bm x\|", r"\operatorname{\mathbb E}[X]"])
def test_a_report_can_typeset_these_quantities(typed):
    assert read(f"1/h + h {typed}", "--tune h").latex


def test_quantities_with_one_identifier_stay_apart():
    assert len(read(r"\|a(b - c)\|/h + \|a[b - c]\| \|ab - c\| h", "--tune h").latex) == 3


@pytest.mark.parametrize(
    "bound",
    [r"C_h h + 1/n", r"\psi(nh) + 1/n", r"\frac{dy}{dx} h + 1/(nh)", r"h \log^{(2)} n + 1/h"],
)
def test_a_file_with_a_doubtful_formula_opens_but_is_not_solved(bound, tmp_path):
    path = tmp_path / "old.toml"
    path.write_text(f"scale = 'n'\ntune = ['h']\nbound = '${bound}$'\n")
    problem = symrates.load(path)
    with pytest.raises(InputError):
        symrates.derive(problem)


def test_check_says_why_a_chain_leaves_it_no_claim():
    with pytest.raises(InputError, match=r"Member 3, \\epsilon, is not judged"):
        symrates.check(r"$R \le h + \frac{1}{nh} \le \epsilon$", tune="h", scale="n")
