"""What every route needs: the request's library, paging, and the way back after a form."""

import os
from typing import cast
from urllib.parse import urlsplit

from flask import g, redirect, request
from werkzeug import Response
from werkzeug.local import LocalProxy

from edge_runtime.album.library import Library

library = cast(Library, LocalProxy(lambda: g.library))  # The server opens it for each request.

PAGE_SIZE = 120  # Faces or people. A route asks for one more, by which its template knows that more follow.
MAX_OFFSET = 10**9  # It keeps a number from the address within SQLite's integers.
SEE_OTHER = 303  # After a form, the browser fetches a page, so that reloading does not send the form again.


def page_offset() -> int:
    """Return how many items the address says to skip."""
    return min(max(request.args.get("skip", 0, int), 0), MAX_OFFSET)


def readable(path: str) -> str:
    """Make a file's name printable. It need not be valid text."""
    return os.fsencode(path).decode(errors="replace")


def download(content: bytes, name: str, mimetype: str) -> Response:
    """Send content for the browser to save under `name`."""
    return Response(content, mimetype=mimetype, headers={"Content-Disposition": f"attachment; filename={name}"})


def back() -> Response:
    """Redirect to the page that sent the form if it is ours, or else to the first page."""
    referrer = request.referrer or ""
    is_ours = referrer.startswith(request.host_url) and not urlsplit(referrer).path.startswith("//")
    return redirect(referrer if is_ours else "/", SEE_OTHER)
