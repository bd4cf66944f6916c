"""Miniature archives in the official layouts, served from loopback."""

import hashlib
import io
import tarfile
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from scipy.io import savemat

from pclip.course.archives import zipped
from pclip.datasets.registry import DATASETS


def pack(name, files):
    packed = io.BytesIO()
    if name.endswith(".mat"):
        savemat(packed, files)
        return packed.getvalue()
    if name.endswith(".zip"):
        return zipped(files)
    with tarfile.open(fileobj=packed, mode="w" if name.endswith(".tar") else "w:gz") as archive:
        for path, content in files.items():
            member = tarfile.TarInfo(path)
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.server.bodies.get(self.path[1:])
        self.server.requests += 1
        if body is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: self.server.cut_at])

    def log_message(self, *_):
        pass


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("PCLIP_DATA", str(tmp_path / "root"))
    return tmp_path / "root"


@pytest.fixture
def server(root, monkeypatch):
    """`offer` points a set at this server, with a miniature archive for each of its real ones."""
    served = HTTPServer(("127.0.0.1", 0), Handler)
    served.bodies, served.requests, served.cut_at = {}, 0, None
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def offer(dataset, *contents, images=None):
        source, archives = DATASETS[dataset].source, {}
        for (url, checksum), files in zip(source.archives.items(), contents, strict=True):
            name, algorithm = url.rpartition("/")[2], checksum and checksum.partition(":")[0]
            served.bodies[name] = pack(name, files)
            digest = algorithm and f"{algorithm}:{hashlib.new(algorithm, served.bodies[name]).hexdigest()}"
            archives[f"http://127.0.0.1:{served.server_port}/{name}"] = digest
        source = replace(source, archives=archives, images=images)
        monkeypatch.setitem(DATASETS, dataset, replace(DATASETS[dataset], source=source))

    served.offer = offer
    threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
    yield served
    served.shutdown()
    served.server_close()
