import pytest
from kernel_support import BITS

from symrates.measure.argmin.intervals import precision


@pytest.fixture
def balls():
    with precision(BITS):
        yield
