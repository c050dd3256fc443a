import pytest
from starlette.testclient import TestClient

from backprop_kit.grader.web.practice.app import practice_app


@pytest.fixture(scope="session")
def client():
    with TestClient(practice_app()) as client:
        yield client


@pytest.fixture(scope="session")
def step(client):
    def ask(link, name, answers=None, hints=0, changes=()):
        work = {"step": name, "answers": answers or {}, "hints": hints, "changes": changes}
        response = client.post(f"/step?{link.query()}", json=work)
        assert response.status_code == 200, response.text
        return response.json()

    return ask
