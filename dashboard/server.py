"""The web server."""

import errno
import gc
import logging
import os
import socket
import subprocess
import sys
import threading
import time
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
LONGEST_UPDATE_SECONDS = 6 * 3600  # the next one goes on from where it was stopped


def serve(
    workspace: Workspace,
    *,
    port: int = 5006,
    browser: bool = False,
    update_minutes: float | None = None,
) -> None:
    """Serve the dashboard to this machine alone, until interrupted."""

    def page() -> pn.Template:
        arguments = pn.state.session_args.items()
        query = {name: values[-1].decode(errors="replace") for name, values in arguments}
        return Page(workspace, query).open()

    port = port or _free_port()
    pn.config.css_files = [
        f"web/{name}.css" for name in ("style", "reasons", "outlook", "case", "briefing")
    ]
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
    if update_minutes:
        loop = threading.Thread(
            target=_keep_updating, args=[workspace, update_minutes], daemon=True
        )
        loop.start()
    server.io_loop.start()


def _keep_updating(workspace: Workspace, minutes: float) -> None:
    """In a process of its own, so that neither its work nor its crash reaches the page."""
    yielding = "import os; os.nice(10); " * (os.name == "posix")
    program = f"{yielding}from trueplume.dashboard.commands import main; main()"
    command = [sys.executable, "-P", "-c", program, "update", str(workspace.path)]
    while True:
        began = time.monotonic()
        try:
            subprocess.run(command, stdout=sys.stderr, timeout=LONGEST_UPDATE_SECONDS)
        except (OSError, subprocess.SubprocessError):
            logging.getLogger(__name__).exception("An update failed")
        time.sleep(max(began + 60 * minutes - time.monotonic(), 1))


def _prepare(workspace: Workspace) -> None:
    """Work out the first maps while the browser starts."""
    with suppress(TrueplumeError):  # the page will say it
        scene_of(Selection(workspace, {}), silent)


def _free_port() -> int:
    """Found beforehand, because the allowed origins must name it."""
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]
