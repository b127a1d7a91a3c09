from tests.engine.rest.conftest import api  # noqa: F401
