import pytest

from tests.web.support import served


@pytest.fixture
def address(project):
    with served(project) as url:
        yield url
