"""Real servers for the tests, all on loopback: S3, a proxy that spoils its answers, and Ray nodes."""

import contextlib
import http.client
import http.server
import json
import os
import socket
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import psutil

RAY_HOST = "127.0.0.2"  # Ray would take 127.0.0.1 to mean the address that other machines reach.
CREDENTIALS = {"AWS_ACCESS_KEY_ID": "tester", "AWS_SECRET_ACCESS_KEY": "only-for-these-tests"}


def wait_for(condition, timeout_s=300):
    until_s = time.monotonic() + timeout_s
    while not (answer := condition()):
        assert time.monotonic() < until_s, "waited in vain"
        time.sleep(0.05)
    return answer


def free_ports(count):
    with contextlib.ExitStack() as sockets:
        return [sockets.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def family(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        if process.poll() is None:  # Once it has ended, its number may be another's.
            return [(root := psutil.Process(process.pid)), *root.children(recursive=True)]
    return []


def _about(processes, attribute):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            yield process, getattr(process, attribute)()


def alive(processes):
    return [process for process, status in _about(processes, "status") if status != "zombie" and process.is_running()]


def perceivers(process):
    return [child for child, words in _about(family(process), "cmdline") if "Perception" in " ".join(words)]


def kill(process):
    for member in family(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            member.kill()
    process.wait()


@contextlib.contextmanager
def seaweed(folder):
    """Yields the S3 port."""
    keys = dict(zip(("accessKey", "secretKey"), CREDENTIALS.values()))
    identity = {"name": "tester", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names))))
    command = ["weed", "server", "-s3", f"-dir={folder}", f"-s3.config={folder}/s3.json", "-ip=127.0.0.1"]
    command += ["-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3.port.iceberg=0", "-volume.minFreeSpace=0"]
    command += ["-master.volumeSizeLimitMB=64", "-volume.max=500", *(f"-{name}={port}" for name, port in ports.items())]

    def listening():
        assert server.poll() is None, (folder / "log").read_text()
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", ports["s3.port"])) == 0

    with (folder / "log").open("w") as log:
        server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    try:
        wait_for(listening)
        yield ports["s3.port"]
    finally:
        kill(server)


@contextlib.contextmanager
def spoiling_proxy(port, spoil):
    """Yields its URL. `spoil(method, path)` gives None, an HTTP status to answer with, or "cut" to break off."""

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def relay(self):
            body, fault = b"".join(self.body()), spoil(self.command, self.path)
            if isinstance(fault, int):
                return self.answer(fault, [("Content-Length", "0")], b"")
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as server:
                server.request(self.command, self.path, body, dict(self.headers))
                content = (response := server.getresponse()).read()
            headers = [header for header in response.getheaders() if header[0] != "Transfer-Encoding"]
            headers += [] if response.getheader("Content-Length") else [("Content-Length", str(len(content)))]
            self.answer(response.status, headers, content[: len(content) // 2] if fault else content)
            self.close_connection = bool(fault)

        def body(self):
            if self.headers["Transfer-Encoding"] != "chunked":
                yield self.rfile.read(int(self.headers["Content-Length"] or 0))
                return
            for line in self.rfile:
                yield line + self.rfile.read((size := int(line, 16)) + 2)
                if not size:
                    return

        def answer(self, status, headers, content):
            self.send_response_only(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}"
        finally:
            proxy.shutdown()


class RayCluster(contextlib.ExitStack):
    """Nodes of their own processes. `environment` is what a client needs."""

    def __init__(self, python, environment):
        super().__init__()
        self.ray = [str(python), "-m", "ray.scripts.scripts"]
        self.home = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="", ignore_cleanup_errors=True)))
        (self.home / "ray_bootstrap_config.yaml").write_text("{}")  # Keeps Ray from asking cloud metadata addresses.
        self.port, self.dashboard_port = free_ports(2)
        self.environment = environment | {
            "HOME": str(self.home),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": os.urandom(16).hex(),
        }

    def start_head(self, cpus, dashboard):
        options = [f"--port={self.port}", f"--temp-dir={self.home}", f"--dashboard-port={self.dashboard_port}"]
        return self._start(cpus, "--head", f"--include-dashboard={dashboard}", "--dashboard-host=127.0.0.1", *options)

    def add_node(self):
        # Nodes that share a folder would each install a job's packages over the other's.
        return self._start(1, f"--address={RAY_HOST}:{self.port}", f"--temp-dir={tempfile.mkdtemp('', '', self.home)}")

    def _start(self, cpus, *options):
        command = [*self.ray, "start", "--block", f"--node-ip-address={RAY_HOST}", f"--num-cpus={cpus}"]
        command += ["--object-store-memory=100000000", "--memory=4000000000", "--num-gpus=0"]
        command += [
            "--min-worker-port=0",
            "--max-worker-port=0",
            f"--dashboard-agent-listen-port={free_ports(1)[0]}",
            *options,
        ]
        environment = self.environment | {"PYTHONUNBUFFERED": "1"}
        node = self.enter_context(subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True))
        self.callback(kill, node)
        assert any("--block" in line for line in node.stdout)
        return node
