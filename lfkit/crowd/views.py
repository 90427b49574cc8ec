"""What the page is sent: the state of the run, a question, and the answers so far."""

import math
from dataclasses import asdict
from typing import Any

from lfkit.crowd.asked import Asked
from lfkit.crowd.dispatcher import Dispatcher
from lfkit.crowd.formulas import in_words
from lfkit.crowd.log import Entry
from lfkit.crowd.marks import gist, rows_of, text_of
from lfkit.crowd.questions import NO, Card, ItemQuestion, Question, RuleQuestion, items_of
from lfkit.crowd.replies import target_of
from lfkit.crowd.status import Status
from lfkit.crowd.wording import options, wording

Json = dict[str, Any]


def state(dispatcher: Dispatcher, status: Status, person: str) -> Json:
    question, (answered, total) = dispatcher.question_for(person), dispatcher.progress()
    turns = dispatcher.worker(person).turns if dispatcher.is_open else []
    is_ending = not dispatcher.is_open and status.phase in ("asking", "last call")
    return {
        "version": dispatcher.version,
        "phase": "refitting" if is_ending else status.phase,
        "answered": answered,
        "total": total,
        "turn": len(turns),
        "last": said(dispatcher, turns[-1].given) if turns else "",
        "elsewhere": bool(dispatcher.unanswered()),
        "seconds": math.ceil(max(status.seconds_left, 0)) if status.deadline < math.inf else None,
        "reason": status.reason,
        "outcome": status.outcome,
        "stored": dispatcher.log.count_stored(),
        "log": str(dispatcher.log.path),
        "question": shown(question, status) | {"cluster": _cluster(dispatcher, question)} if question else None,
    }


def shown(question: Question, status: Status) -> Json:
    heading, explanation = wording(question)
    target = target_of(question)
    return {
        "id": Asked.of(question).id,
        "rule": isinstance(question, RuleQuestion),
        "heading": heading,
        "explanation": explanation,
        "options": [option._asdict() for option in options(question)],
        "target": target._asdict() if target else None,
        "record": _record(question) if target and target.kind == "value" else None,
        "sources": status.sources,
        "cards": [_card(item) for item in items_of(question)],
    }


def answers(dispatcher: Dispatcher) -> list[Json]:
    """The standing answers, the latest first."""
    return [
        {"id": entry.asked.id, "by": entry.answer.person, "about": _about(question), "said": said(dispatcher, [entry])}
        for entry in reversed(dispatcher.log.entries())
        if (question := dispatcher.question_of(entry))
    ]


def said(dispatcher: Dispatcher, entries: list[Entry]) -> str:
    """One turn's answers, in the words that the person saw."""
    answer, question = entries[0].answer, dispatcher.question_of(entries[0])
    if len(entries) > 1:
        strays = sum(entry.answer.choice == NO for entry in entries)
        return f"{len(entries) - strays} the same, {strays} not"
    labels = {option.choice: option.label for option in options(question)} if question else {}
    label = "Unsure" if answer.choice is None else labels.get(answer.choice, answer.choice)
    if answer.correction is None:
        return label
    if question and (target := target_of(question)) and target.kind == "span":
        return f"{label}: {target.text[slice(*map(int, answer.correction.split(':')))]}"
    return f"{label}: {answer.correction}"


def _record(question: Question) -> list[tuple[str, str]]:
    """The fields of a row, for a person who checks it whole."""
    card = items_of(question)[0].card
    return [(name, text_of(value)) for name, value in card.records[0].items() if name not in card.hidden]


def _about(question: Question) -> list[str]:
    return gist(question.card) if isinstance(question, ItemQuestion) else [f"Rule. {in_words(question.sentence)}"]


def _card(item: ItemQuestion) -> Json:
    rows = [asdict(row) for row in rows_of(item.card)]
    return {"ids": item.card.key[:2] if len(item.card.records) == 2 else (), "rows": rows, "new": item.suggestion}


def _cluster(dispatcher: Dispatcher, question: Question) -> Json | None:
    """One record and the others that it is held against. It is ``wanted`` if the caller asked about them all."""
    if not (pairs := dispatcher.cluster_of(question)):
        return None
    (anchor,) = set(pairs[0].card.key[:2]) & set(pairs[1].card.key[:2])
    members = []
    for pair in pairs:
        step = 1 if pair.card.key[0] == anchor else -1
        card = Card(pair.card.key[:2][::step], pair.card.records[::step], hidden=pair.card.hidden)
        earlier = dispatcher.log.about(pair.key)
        members.append(_card(ItemQuestion("", card)) | {"said": said(dispatcher, earlier[:1]) if earlier else None})
    wanted = {one.key for one in dispatcher.unanswered()}
    return {"members": members, "wanted": all(pair.key in wanted or pair.key in dispatcher.log for pair in pairs)}
