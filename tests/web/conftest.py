import io

import pytest

import stockpot.celery  # noqa: F401
from pipelines.editing import drafts, uploads
from pipelines.models.connections import Connection, Host
from tests.kitchen import calc


@pytest.fixture(autouse=True)
def _own_data_folder(db, settings, tmp_path):
    settings.DATA = tmp_path / "data"
    settings.SETUP_TOKEN_FILE = tmp_path / "setup.token"


@pytest.fixture
def owner(django_user_model, client):
    user = django_user_model.objects.create_user("owner")
    client.force_login(user)
    return user


@pytest.fixture
def stranger(django_user_model):
    return django_user_model.objects.create_user("stranger")


@pytest.fixture
def connected(pantry, owner):
    """Gives the owner a connection to the `pantry`, if that is a server."""
    if pantry.kind != "sqlite":
        Connection.objects.create(name=pantry.kind, kind="postgresql", owner=owner, address=pantry.address)
        Host.objects.create(name="127.0.0.1")


@pytest.fixture
def make(owner):
    def pipeline(*tables, files=None, user=owner):
        made = drafts.create(user, {"name": "Test", "tables": [{"steps": []} | table for table in tables]})
        for name, text in (files or {}).items():
            uploads.receive(made, name, io.BytesIO(text.encode()), len(text.encode()))
        return made

    return pipeline


@pytest.fixture
def pipeline(make):
    table = {"name": "t", "source": {"type": "csv", "path": "in.csv"}, "steps": [calc("b", "a + 1")]}
    return make(table | {"target": {"type": "csv", "path": "out.csv"}}, files={"in.csv": "a\n1\n"})


@pytest.fixture
def post(client):
    """Posts to one of a pipeline's addresses from a page that is up to date."""

    def send(pipeline, path, data=None):
        pipeline.refresh_from_db()
        response = client.post(
            pipeline.get_absolute_url() + path, data or {}, headers={"X-Version": str(pipeline.version)}
        )
        pipeline.refresh_from_db()
        return response

    return send
