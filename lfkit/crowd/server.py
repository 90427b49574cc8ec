"""The web server behind the page."""

import secrets
import threading
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, request, send_from_directory
from werkzeug.serving import WSGIRequestHandler, make_server

from lfkit.crowd.asked import Asked
from lfkit.crowd.desk import Desk
from lfkit.crowd.marks import rows_of, wording
from lfkit.crowd.questions import Question, RuleQuestion, items_of
from lfkit.crowd.replies import shortcuts, target_of
from lfkit.errors import InputError

Json = dict[str, Any]

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_LONGEST_POLL = 1.0  # seconds; a waiting person then gets another chance at a question that someone abandoned
_FAREWELL = 0.3  # seconds for the open pages to hear that the asking is over


class Server:
    """Serves a desk on a free loopback port, from a thread."""

    def __init__(self, desk: Desk):
        token = secrets.token_urlsafe(24)
        self._http = make_server("127.0.0.1", 0, _app(desk, token), threaded=True, request_handler=_QuietHandler)
        self.url = f"http://127.0.0.1:{self._http.port}/{token}/"
        self._thread = threading.Thread(target=self._http.serve_forever, args=(0.05,), daemon=True)
        self._thread.start()

    def close(self) -> None:
        time.sleep(_FAREWELL)
        self._http.shutdown()
        self._thread.join()


class _QuietHandler(WSGIRequestHandler):
    def log(self, type: str, message: str, *args: Any) -> None:
        """A request's line holds the token."""


def _app(desk: Desk, secret: str) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = 2**20

    @app.url_value_preprocessor
    def check_token(endpoint: str | None, values: Json | None) -> None:
        if not secrets.compare_digest((values or {}).pop("token", "").encode(), secret.encode()):
            abort(404)

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(InputError)
    def refuse(error: InputError) -> tuple[Json, int]:
        return {"error": str(error)}, 400

    @app.get("/<token>/")
    @app.get("/<token>/page.<any(css, js):suffix>")
    def page(suffix: str = "html") -> Response:
        return send_from_directory(Path(__file__).parent, f"page.{suffix}")

    @app.post("/<token>/<any(state, answer, undo, stop):action>")
    def act(action: str) -> Json:
        person = request.form.get("person", "").strip()
        if not person:
            raise InputError("a name is needed, to tell people's answers apart")
        with desk.changed:
            if action == "state":
                desk.changed.wait_for(lambda: desk.version != request.form.get("seen", type=int), _LONGEST_POLL)
            elif action == "answer":
                _answer(desk, person)
            elif action == "undo":
                desk.undo(person)
            else:
                desk.finish()
            return _state(desk, person)

    return app


def _answer(desk: Desk, person: str) -> None:
    question = desk.seats[person].question
    # A double click, or a second tab, must not answer a question that the person has not seen.
    if question is None or Asked.of(question).id != request.form.get("question"):
        return
    correction, target = request.form.get("correction") or None, target_of(question)
    if correction and target and target.kind == "span":
        start, _, end = correction.partition(":")
        if not (start.isdecimal() and end.isdecimal() and int(start) < int(end) <= len(target.text)):
            raise InputError(f"{correction!r} is not a span of the text; select the words again")
    desk.answer(person, request.form.get("choice"), correction if target else None)


def _state(desk: Desk, person: str) -> Json:
    question = desk.question_for(person)
    answered, total = desk.progress()
    return {
        "version": desk.version,
        "finished": desk.finished,
        "answered": answered,
        "total": total,
        "undoable": bool(desk.seats[person].history),
        "question": _shown(question) if question else None,
    }


def _shown(question: Question) -> Json:
    heading, explanation = wording(question)
    target = target_of(question)
    return {
        "id": Asked.of(question).id,
        "rule": isinstance(question, RuleQuestion),
        "heading": heading,
        "explanation": explanation,
        "choices": list(shortcuts(question.choices).items()),
        "target": target._asdict() if target else None,
        "cards": [[asdict(row) for row in rows_of(item.card)] for item in items_of(question)],
    }
