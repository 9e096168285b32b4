"""Keep the album from other sites in the same browser, and from other machines."""

import hashlib
import ipaddress
import secrets
from contextlib import suppress
from urllib.parse import urlsplit

from flask import Flask, abort, redirect, request
from werkzeug import Response

# They forbid a page to load from elsewhere, and other sites to frame or embed it.
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; form-action 'self'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def guard(app: Flask, token: str | None) -> None:
    """Refuse requests from other sites. With a `token`, demand it; without one, answer only to loopback's names."""
    # Cookies do not tell ports apart, so each server's has a name of its own.
    cookie = f"kinlens-{hashlib.sha256((token or '').encode()).hexdigest()[:8]}"
    app.config.update(SESSION_COOKIE_NAME="kinlens-messages", SESSION_COOKIE_SAMESITE="Strict")

    def is_token(given: str) -> bool:
        return secrets.compare_digest(given.encode(), (token or "").encode())

    @app.before_request
    def check() -> Response | None:
        if not token and not _is_loopback(request.host):
            abort(403, "This album answers only to localhost.")
        if request.origin not in (None, request.host_url.rstrip("/")):
            abort(403, "Other sites may not use this album.")
        if request.method == "POST" and request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none"):
            abort(403, "Other sites may not use this album.")
        if token and is_token(request.args.get("token", "")):  # It moves from the address to a cookie.
            response = redirect("/")
            response.set_cookie(cookie, token, httponly=True, samesite="Lax")
            return response
        if token and not is_token(request.cookies.get(cookie, "")):
            abort(401, "Open the address that `kinlens serve` printed: it holds the token.")
        return None

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response


def _is_loopback(host: str) -> bool:
    """Tell whether a Host header names loopback. Any other name may be one that a site has pointed at this machine."""
    with suppress(ValueError):
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    return False
