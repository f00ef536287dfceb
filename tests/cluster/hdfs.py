"""Looking at the test cluster."""

import json
import subprocess
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener


def hadoop(*args):
    return subprocess.run(["hadoop", *map(str, args)], check=True, capture_output=True).stdout


def _get(url):
    with build_opener(ProxyHandler({})).open(url) as reply:
        return json.load(reply)


def applications():
    """Return every YARN application, oldest first."""
    found = _get("http://localhost:8088/ws/v1/cluster/apps")["apps"] or {}
    return sorted(found.get("app", []), key=lambda application: application["id"])


def names_in(directory):
    listing = _get(
        f"http://localhost:9870/webhdfs/v1{quote(directory)}?op=LISTSTATUS&user.name=root"
    )
    return [status["pathSuffix"] for status in listing["FileStatuses"]["FileStatus"]]


def parts(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}
