import pytest

from tests.shipping.support import bare_python, own_cache  # noqa: F401


@pytest.fixture
def home(tmp_path):
    """A directory in HDFS that is this test's own."""
    return f"/{tmp_path.name}"


@pytest.fixture
def on_hadoop(home, tmp_path):
    temp = ["--hadoop-tmp-dir", f"{home}/tmp", "--local-tmp-dir", tmp_path / "tmp"]
    return ["-r", "hadoop", "--no-conf", *temp, *bare_python("OLDEST")]
