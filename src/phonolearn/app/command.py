"""`serve`: start the app on this computer, and open it in the browser."""

import os
import secrets
import socket
import threading
import time
import webbrowser
from pathlib import Path
from typing import Annotated

import uvicorn

from phonolearn.app.server import application
from phonolearn.app.store import WorkStore
from phonolearn.errors import InputError
from phonolearn.formats.sources import FilePath
from phonolearn.jobs.options import Option, command

HOST, USUAL_PORT, USUAL_FOLDER = "127.0.0.1", 8471, "~/.phonolearn"


@command()
def serve(
    *,
    no_browser: Annotated[bool, Option("Only print the address.")] = False,
    port: Annotated[
        int | None,
        Option(f"The port; 0 for any. By default {USUAL_PORT}, or any if that is taken.", 0, 65535),
    ] = None,
    folder: Annotated[FilePath, Option("Where your work is kept.")] = USUAL_FOLDER,
    no_compiling: Annotated[
        bool, Option("Compile each learner only when it is first run, and not in advance.")
    ] = False,
) -> None:
    """Serve the app until Ctrl-C. The first line printed is its address, which has the token."""
    store, token = WorkStore(Path(folder).expanduser()), secrets.token_urlsafe(24)
    with _listening(port) as listener:
        port = listener.getsockname()[1]
        # Otherwise the body of each answer waits 40 ms behind its headers.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        config = uvicorn.Config(
            application(store, port, token, compiling=not no_compiling),
            http="h11",
            ws="none",
            loop="asyncio",
            log_config=None,
            access_log=False,
            proxy_headers=False,
        )
        server = uvicorn.Server(config)
        # In a thread of its own, the server leaves signals and any notebook's loop alone.
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        address = f"http://{HOST}:{port}/?token={token}"
        print(address, flush=True)
        print("Keep this window open while you work. Ctrl-C ends the app.", flush=True)
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        try:
            while thread.is_alive():
                time.sleep(0.5)  # On Windows, Ctrl-C does not interrupt a join.
        finally:
            server.should_exit = True
            thread.join(2)


def _listening(port: int | None) -> socket.socket:
    """At the usual port, a tab that was left open works again once the new address is opened."""
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listening(0)
        raise InputError(
            f"port {port} cannot be used: {os.strerror(error.errno or 0)}.\nLeave out --port."
        ) from None
