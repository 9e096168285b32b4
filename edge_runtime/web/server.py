"""The web application, and the server that runs it."""

import ipaddress
import logging
import secrets
import socket
from pathlib import Path

from flask import Flask, g, render_template
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from edge_runtime.album.library import Library
from edge_runtime.errors import KinlensError
from edge_runtime.web import actions, ageing, families, pages, pictures
from edge_runtime.web.guard import guard

MAX_FORM_BYTES = 1_000_000  # It is ample for any form. The upload of a GEDCOM file raises it for itself.
TOKEN_BYTES = 24  # Too many to be guessed.


def create_app(library: Path, token: str | None = None) -> Flask:
    """Make the application for the library at this path. Without a `token`, it answers only to loopback's names."""
    app = Flask(__name__)
    app.config.update(SECRET_KEY=secrets.token_bytes(), MAX_CONTENT_LENGTH=MAX_FORM_BYTES)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    guard(app, token)
    for module in (pages, actions, families, pictures, ageing):
        app.register_blueprint(module.routes)

    @app.before_request
    def open_library() -> None:
        g.library = Library(library, create=False)

    @app.teardown_request
    def close_library(_: BaseException | None) -> None:
        if "library" in g:
            g.library.close()

    @app.errorhandler(KinlensError)
    def explain(error: KinlensError) -> tuple[str, int]:
        return render_template("error.html", message=str(error)), 404

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> tuple[str, int]:
        return render_template("error.html", message=error.description), error.code or 500

    return app


class Server:
    """Listens on one address. Any other than loopback demands a token, which is then part of `address`."""

    def __init__(self, library: Path, host: str = "127.0.0.1", port: int = 0) -> None:
        try:
            family, *_, socket_address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
            listener = socket.create_server(socket_address, family=family)
        except (OSError, UnicodeError) as error:
            raise KinlensError(f"cannot listen on {host}, port {port}: {error}") from error
        address = ipaddress.ip_address(socket_address[0])
        token = None if address.is_loopback else secrets.token_urlsafe(TOKEN_BYTES)
        if address.is_unspecified:
            name = socket.gethostname()
        else:
            name = f"[{address}]" if address.version == 6 else str(address)
        self.address = f"http://{name}:{listener.getsockname()[1]}/" + (f"?token={token}" if token else "")
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # A wall of faces always queues.
        self._server = create_server(create_app(library.absolute(), token), sockets=[listener])

    def run(self) -> None:
        """Serve until the process is interrupted."""
        self._server.run()
