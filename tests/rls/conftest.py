import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """BLAS threads make the small dense references many times slower on a busy machine."""
    with threadpool_limits(1):
        yield
