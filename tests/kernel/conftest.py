import pytest
from kernel_support import BITS

from symrates.precision import precision


@pytest.fixture
def balls():
    with precision(BITS):
        yield
