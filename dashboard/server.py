"""The web server."""

import errno
import gc
import socket
import threading
from contextlib import suppress
from importlib.resources import files

import panel as pn

from trueplume.dashboard.app import Page
from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.maps import scene_of
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.progress import silent
from trueplume.engine.workspace import Workspace

LOOPBACK = "127.0.0.1"


def serve(workspace: Workspace, *, port: int = 5006, browser: bool = False) -> None:
    """Serve the dashboard to this machine alone, until interrupted."""

    def page() -> pn.Template:
        arguments = pn.state.session_args.items()
        query = {name: values[-1].decode(errors="replace") for name, values in arguments}
        return Page(workspace, query).open()

    port = port or _free_port()
    pn.config.css_files = ["web/style.css"]
    try:
        server = pn.serve(
            page,
            port=port,
            address=LOOPBACK,
            websocket_origin=[f"{host}:{port}" for host in (LOOPBACK, "localhost")],
            static_dirs={"web": str(files("trueplume.assets") / "web")},
            title="Trueplume",
            location=False,
            show=browser,
            start=False,
            verbose=False,
        )
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        raise TrueplumeError(f"Port {port} is in use. Choose another with --port.") from None
    gc.freeze()  # or every full collection, in the middle of a click, walks all the libraries
    threading.Thread(target=_prepare, args=[workspace], daemon=True).start()
    server.start()
    print(f"Trueplume is at http://localhost:{port}/ (Ctrl+C stops it)", flush=True)
    server.io_loop.start()


def _prepare(workspace: Workspace) -> None:
    """Work out the first maps while the browser starts."""
    with suppress(TrueplumeError):  # the page will say it
        scene_of(Selection(workspace, {}), silent)


def _free_port() -> int:
    """Found beforehand, because the allowed origins must name it."""
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]
