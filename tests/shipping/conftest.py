import pytest

from tests.shipping.fake_aws import fake_aws
from tests.shipping.support import own_cache  # noqa: F401


@pytest.fixture
def aws(monkeypatch, tmp_path):
    with fake_aws(monkeypatch, tmp_path) as account:
        yield account
