"""Serves the studio on loopback, under a secret path that other users and sites cannot guess."""

import json
import secrets
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from relight.errors import ImageError, LightError
from relight.estimation.environment import decode_environment
from relight.estimation.estimator import Estimator
from relight.files.lights import format_lights, parse_lights
from relight.files.photo import decode_photo
from relight.light import Lighting
from relight.pipeline.relighter import Relighter
from relight.studio.session import Session, describe_lighting, describe_presets
from runtimes.errors import UserError

_PAGE = Path(__file__).with_name("page")
_FILES = {
    "": ("index.html", "text/html; charset=utf-8"),
    "studio.css": ("studio.css", "text/css"),
    "studio.js": ("studio.js", "text/javascript"),
    "dome.js": ("dome.js", "text/javascript"),
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_MAX_UPLOAD_BYTES = 1 << 30

Reply = tuple[bytes, str]


def _json(value: object) -> Reply:
    return json.dumps(value).encode(), "application/json"


class Studio(ThreadingHTTPServer):
    def __init__(self, models: Sequence[str], photo: Path | None = None, port: int = 0) -> None:
        self._names = [Path(model).name for model in models]
        self._relighters = [Relighter(model) for model in models]
        self._estimator = Estimator()
        self._session = Session(self._relighters, photo.name, photo.read_bytes()) if photo else None
        self._busy = threading.Lock()  # Also keeps two requests from spoiling the timings.
        self.secret = secrets.token_urlsafe(16)
        super().__init__(("127.0.0.1", port), _Handler)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/{self.secret}/"

    def get(self, route: str) -> Reply | None:
        if route in _FILES:
            name, content_type = _FILES[route]
            return (_PAGE / name).read_bytes(), content_type
        if route != "state":
            return None
        with self._busy:
            photo = self._session and self._session.describe()
        return _json({"models": self._names, "presets": describe_presets(), "photo": photo})

    def post(self, route: str, query: dict[str, str], body: bytes) -> Reply | None:
        with self._busy:
            if route == "photo":
                self._session = Session(self._relighters, query.get("name", "photo"), body)
                return _json(self._session.describe())
            if route in ("like", "env", "auto"):
                return _json(describe_lighting(self._suggest(route, query, body)))
            if route not in ("render", "save", "lights"):
                return None
            lighting = parse_lights(_document(body))
            if route == "lights":
                return format_lights(lighting).encode(), "application/toml"
            if route == "render":
                return _json(self._current(query).render(lighting))
            suffix = Path(query.get("name", "")).suffix
            return self._current(query).full_size(lighting, suffix), "application/octet-stream"

    def _current(self, query: dict[str, str]) -> Session:
        if self._session is None or self._session.id != query.get("photo"):
            raise ImageError("another tab has opened another photo: reload this page")
        return self._session

    def _suggest(self, route: str, query: dict[str, str], body: bytes) -> Lighting:
        if route == "env":
            return decode_environment(body).lighting()
        if route == "like":
            return self._estimator.estimate(decode_photo(body).srgb).lighting()
        return self._current(query).fill(self._estimator)


def _document(body: bytes) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(document := json.loads(body), dict):
            return document
    raise LightError("the lights must be a JSON object")


class _Handler(BaseHTTPRequestHandler):
    server: Studio
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        route = self._route()
        self._send(None if route is None else self.server.get(route))

    def do_POST(self) -> None:
        route, length = self._route(), self.headers.get("Content-Length", "")
        if route is None:
            self._send(None)
            return
        try:
            if not length.isdecimal() or int(length) > _MAX_UPLOAD_BYTES:
                raise ImageError("the studio takes files of up to 1 GB")
            query = dict(parse_qsl(urlsplit(self.path).query))
            self._send(self.server.post(route, query, self.rfile.read(int(length))))
        except UserError as error:
            self._send(_json({"error": str(error)}), HTTPStatus.BAD_REQUEST)

    def _route(self) -> str | None:
        secret, slash, route = urlsplit(self.path).path.removeprefix("/").partition("/")
        allowed = slash and secrets.compare_digest(secret.encode(), self.server.secret.encode())
        return route if allowed else None

    def _send(self, reply: Reply | None, status: HTTPStatus = HTTPStatus.OK) -> None:
        body, content_type = reply or _json({"error": "open the address that relight printed"})
        headers = _HEADERS | {"Content-Type": content_type, "Content-Length": str(len(body))}
        with suppress(ConnectionError):  # The tab was closed.
            self.send_response(status if reply else HTTPStatus.NOT_FOUND)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """A drag makes thirty requests a second."""


def serve(models: Sequence[str], photo: Path | None, port: int, *, open_browser: bool) -> None:
    with Studio(models, photo, port) as studio, suppress(KeyboardInterrupt):
        print(f"The studio is at {studio.url} (Ctrl+C stops it)", flush=True)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[studio.url], daemon=True).start()
        studio.serve_forever()
