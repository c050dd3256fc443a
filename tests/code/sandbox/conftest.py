"""Here `confined` is each of the two sandboxes in turn."""

import pytest


@pytest.fixture(scope="session", params=["native", "wasm"])
def sandbox(request):
    return request.param


@pytest.fixture(scope="session")
def confined(attempts_in, sandbox):
    return attempts_in(sandbox)


@pytest.fixture(scope="session")
def native(attempts_in):
    return attempts_in("native")


@pytest.fixture(scope="session")
def wasm(attempts_in):
    return attempts_in("wasm")
