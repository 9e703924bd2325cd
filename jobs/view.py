"""`shotbook view`."""

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from werkzeug.serving import make_server

from shotbook import ShotbookError
from shotbook.pipeline.database import open_results
from shotbook.pipeline.inputs import StrPath
from shotbook.viewer.app import make_app
from shotbook.viewer.drops import Drops
from shotbook.viewer.mirror import Mirror

LOOPBACK, USUAL_PORT = "127.0.0.1", 8765


def view(results: StrPath, *, port: int | None = None) -> None:
    """Serve the page for `results` on loopback, until Ctrl-C."""
    with serving(results, port) as address, suppress(KeyboardInterrupt):
        print(f"Open {address} (Ctrl-C stops it)", flush=True)
        threading.Event().wait()


@contextmanager
def serving(results: StrPath, port: int | None = 0) -> Iterator[str]:
    store = open_results(results)
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with _listen(port) as listener:
        app = make_app(Mirror(store), drops := Drops(store))
        server = make_server(LOOPBACK, 0, app, threaded=True, fd=listener.fileno())
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        finally:
            drops.closed = True
            server.shutdown()


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, USUAL_PORT if port is None else port))
    except (OSError, OverflowError) as error:
        if port is None:
            return _listen(0)
        raise ShotbookError(f"--port {port}: {error}") from error
