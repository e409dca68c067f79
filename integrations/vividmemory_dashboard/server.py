"""Serving the dashboard on this machine alone."""

import gc
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn

from vividmemory import VividMemoryError
from vividmemory_dashboard.app import create_app
from vividmemory_dashboard.workbench import Opened, Opener, Workbench

_LOOPBACK = "127.0.0.1"


def serve(
    opener: Opener, file: Path, *, port: int, browser: bool, announce: Callable[[str], None]
) -> None:
    """Run until interrupted. `announce` is given the URL, token included, once it answers.

    `opener` opens the store with the settings in a TOML file: first `file`, then each edit of it.
    """
    with (
        _listen(port) as listener,
        closing(Workbench(partial(_open_warm, opener), file)) as workbench,
    ):
        token = secrets.token_urlsafe()
        url = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/?token={token}"
        # No access log: a URL holds the token, or what was searched for.
        config = uvicorn.Config(
            create_app(workbench, token), log_level="warning", access_log=False, ws="none"
        )
        with suppress(KeyboardInterrupt), _shown_in_a_browser(url) if browser else nullcontext():
            announce(url)
            uvicorn.Server(config).run([listener])


@contextmanager
def _shown_in_a_browser(url: str) -> Iterator[None]:
    """Open the URL by way of a private file, since other users can read a command line."""
    with TemporaryDirectory(prefix="vividmemory-") as folder:
        page = Path(folder, "dashboard.html")
        page.write_text(f'<meta http-equiv="refresh" content="0; url={url}">', encoding="utf-8")
        # A terminal's browser does not return until it is closed.
        threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
        yield


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise VividMemoryError(
            f"Cannot listen on port {port}: {error.strerror}. Choose another with --port."
        ) from error


def _open_warm(opener: Opener, file: Path) -> Opened:
    """Open the store and load its indexes, the embedder and NetworkX, so that no page waits."""
    opened = opener(file)
    with ExitStack() as on_failure:
        memory = on_failure.enter_context(opened.memory)
        memory.reports.distributions()
        memory.context("What did I say?")
        memory.yggdrasil.neighbourhood(limit=1)
        on_failure.pop_all()
    gc.unfreeze()  # a store that was replaced earlier can go now
    gc.collect()
    gc.freeze()  # or a later collection would stall a page to walk through every memory
    return opened
