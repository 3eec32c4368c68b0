"""The web page, served from memory to this computer alone."""

import contextlib
import errno
import os
import socketserver
import sys
import threading
import webbrowser
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import PurePosixPath

from rj_env.bots import BotLike
from rj_env.errors import InputError, whole_number
from rj_env.game.dice import DiceLike
from rj_training.export.web import MEDIA_TYPES, site

LOOPBACK = "127.0.0.1"


def serve(bot: BotLike, port: int = 8000, dice: DiceLike | None = None, open_browser: bool = True) -> None:
    """Print the page's address and serve it until Ctrl+C. Port 0 takes any free port."""
    port = whole_number("port", port, 0, 65535)
    with PageServer(site(bot, dice), port) as server, contextlib.suppress(KeyboardInterrupt):
        print(server.address, flush=True)
        print("Open that address to play. Ctrl+C stops the server.", file=sys.stderr)
        if open_browser:  # on a thread, since opening a text browser returns only when it quits
            threading.Thread(target=webbrowser.open, args=(server.address,), daemon=True).start()
        server.serve_forever()


class PageServer(socketserver.ThreadingTCPServer):
    """Answers with `files` and nothing else, so no request reaches the disk."""

    daemon_threads = True
    request_queue_size = 64
    allow_reuse_address = os.name != "nt"  # on Windows this would share a busy port instead of failing

    def __init__(self, files: dict[str, bytes], port: int) -> None:
        try:
            super().__init__((LOOPBACK, port), _Request)
        except OSError as error:
            cause = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used ({error.strerror})"
            raise InputError(f"Port {port} {cause}. Choose another with --port, or 0 for any free one.") from None
        self.files = files
        self.address = f"http://{LOOPBACK}:{self.server_address[1]}/"


class _Request(BaseHTTPRequestHandler):
    server: PageServer

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # a tab was closed or reloaded
            super().handle()

    def do_GET(self) -> None:
        name = self.path.partition("?")[0].removeprefix("/")
        name += "" if name.rpartition("/")[2] else "index.html"
        content = self.server.files.get(name)
        if content is None:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        self.send_response(HTTPStatus.OK)
        # Not from `mimetypes`: some Windows machines call JavaScript plain text, and browsers then refuse it.
        self.send_header("Content-Type", MEDIA_TYPES[PurePosixPath(name).suffix])
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Cache-Control", "no-store")  # the next bot is served at the same address
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    do_HEAD = do_GET

    def log_message(self, format: str, *args: object) -> None:
        """Keep the terminal quiet."""
