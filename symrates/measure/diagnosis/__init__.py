"""`diagnose`: the r and p of a data set, the talk's rate for them, and its learning curve.

`data` and `kernels` give the kernel matrix of a sample, and `spectrum` decomposes it. `decay`
estimates p and `smoothness` r, which `rate` puts into the derivation of the talk's bound. `curve`
predicts the error of RLS at any size, and `holdout` measures it. `run` joins them.
"""

from symrates.measure.diagnosis.result import Diagnosis, SizeRow
from symrates.measure.diagnosis.run import diagnose

__all__ = ["Diagnosis", "SizeRow", "diagnose"]
