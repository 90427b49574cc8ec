"""The web server behind the page."""

import secrets
import threading
import time
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, request, send_from_directory
from werkzeug.serving import WSGIRequestHandler, make_server

from lfkit.crowd import views
from lfkit.crowd.asked import Asked
from lfkit.crowd.dispatcher import Dispatcher, Reply
from lfkit.crowd.log import Entry
from lfkit.crowd.questions import NO, YES, Question
from lfkit.crowd.replies import check_correction, target_of
from lfkit.crowd.status import Status
from lfkit.crowd.views import Json
from lfkit.errors import InputError

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_LONGEST_POLL = 1.0  # seconds; a waiting person then gets another chance at a question that someone abandoned
_FAREWELL = 0.5  # seconds for the open pages to hear that the asking is over


class Server:
    """Serves a dispatcher on a free loopback port, from a thread."""

    def __init__(self, dispatcher: Dispatcher, status: Status):
        token = secrets.token_urlsafe(24)
        app = _app(dispatcher, status, token)
        self._http = make_server("127.0.0.1", 0, app, threaded=True, request_handler=_QuietHandler)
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


def _app(dispatcher: Dispatcher, status: Status, secret: str) -> Flask:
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
    @app.get("/<token>/<name>")
    def page(name: str = "index.html") -> Response:
        return send_from_directory(Path(__file__).with_name("page"), name)

    @app.post("/<token>/<any(state, answers, open, answer, change, undo, stop):action>")
    def act(action: str) -> Json:
        person, more = request.form.get("person", "").strip(), Json()
        if not person:
            raise InputError("a name is needed, to tell people's answers apart")
        with dispatcher.changed:
            if action != "state" or "reviewing" in request.form:
                status.hold()
            if action == "state":
                dispatcher.changed.wait_for(
                    lambda: dispatcher.version != request.form.get("seen", type=int), _LONGEST_POLL
                )
            elif action == "stop":
                dispatcher.seal()
            elif not dispatcher.is_open:
                raise InputError("the asking has ended; to change an answer, run the command again with --revise")
            elif action == "answer":
                _answer(dispatcher, person)
            elif action == "undo":
                _undo(dispatcher, person)
            elif action == "open":
                more = {"opened": views.shown(_logged(dispatcher)[1], status)}
            else:
                if action == "change":
                    entry, question = _logged(dispatcher)
                    dispatcher.change(person, entry, _reply(question))
                more = {"answers": views.answers(dispatcher)}
            return views.state(dispatcher, status, person) | more

    return app


def _answer(dispatcher: Dispatcher, person: str) -> None:
    question, name = dispatcher.worker(person).question, request.form.get("question")
    # A double click, or a second tab, must not answer a question that the person has not seen.
    if question and Asked.of(question).id == name:
        dispatcher.answer(person, _strays(dispatcher, question) if "strays" in request.form else [_reply(question)])
        return
    earlier = [entry for entry in dispatcher.log.entries() if entry.place == (name, person)]
    if not earlier:
        raise InputError("that question is no longer open")
    if "strays" in request.form or (earlier[0].answer.choice, earlier[0].answer.correction) != _sent():
        raise InputError(
            f"you had answered that already, with “{views.said(dispatcher, earlier)}”; Review can change it"
        )


def _undo(dispatcher: Dispatcher, person: str) -> None:
    turns = len(dispatcher.worker(person).turns)
    if request.form.get("turn", turns, type=int) != turns:
        raise InputError("your last answer is no longer the one that this tab showed; look again")
    dispatcher.undo(person)


def _sent() -> tuple[str | None, str | None]:
    return request.form.get("choice"), request.form.get("correction") or None


def _reply(question: Question) -> Reply:
    check_correction(*_sent(), target_of(question))
    return Reply(question, *_sent())


def _strays(dispatcher: Dispatcher, question: Question) -> list[Reply]:
    """A reply for each pair of the cluster that was open when the person saw it."""
    if not (pairs := dispatcher.cluster_of(question)):
        raise InputError("others have answered since, and the cluster can no longer be asked whole")
    choices = {
        place: choice for name, choice in [("same", YES), ("strays", NO)] for place in request.form[name].split()
    }
    return [Reply(pair, choices[str(place)]) for place, pair in enumerate(pairs) if str(place) in choices]


def _logged(dispatcher: Dispatcher) -> tuple[Entry, Question]:
    for entry in dispatcher.log.entries():
        if entry.place == (request.form.get("question"), request.form.get("by")) and (
            one := dispatcher.question_of(entry)
        ):
            return entry, one
    raise InputError("someone has changed that answer meanwhile; look at the list again")
