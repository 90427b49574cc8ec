"""A panel that speaks of one task's items and rules."""

import os
from collections.abc import Sequence

from snorkel.labeling import LabelingFunction

from lfkit.crowd.log import Entry
from lfkit.crowd.oracle import simulated_person as simulated_person  # users' programs import it from here too
from lfkit.crowd.panel import Ask, Panel
from lfkit.crowd.questions import YES, RuleQuestion
from lfkit.crowd.reliability import error_rates
from lfkit.engine.task import Task
from lfkit.learning.observations import ItemAnswer, Observations, RuleAnswer


class Interview(Panel):
    """Ask about a task. ``earlier`` holds answers that were given before and are in no file.

    People answer while the engine thinks, so it reads ``heard``: the answers as they stood at the last `listen`.
    """

    def __init__(self, task: Task, ask: Ask, answers: str | os.PathLike[str] | None, earlier: Sequence[Entry]) -> None:
        super().__init__(ask, answers=answers)
        self.task = task
        self.heard: list[Entry] = []
        self._earlier, self._version = earlier, 0

    def entries(self) -> list[Entry]:
        """Return every standing answer with its question."""
        return [entry for entry in self._earlier if entry.asked.key not in self.log] + self.log.entries()

    def unsaved(self) -> list[Entry]:
        """Return the answers that no file holds."""
        return self.entries() if self.log.path is None else list(self._earlier)

    def asked(self) -> set[tuple[str, ...]]:
        """Return the keys of the questions answered, "unsure" included."""
        return {entry.asked.key for entry in self.heard}

    def resume(self) -> bool:
        """Set aside the answers about other records, and say whether the rest changed the task."""
        changed = False
        # An answer may be about an item that only an earlier correction brings into being.
        while self._share([entry for entry in self.entries() if entry.asked.shows_the_same(self.task.recall)]):
            changed = True
        self.check(self.task.recall)
        return changed

    def listen(self) -> bool:
        """Read the log, and say whether its answers changed the task."""
        self._version = self.log.version
        self.heard = self.entries()
        return self._share(self.heard)

    def end(self, reason: str) -> bool:
        """End the asking, unless an answer has been given or changed since the last `listen`."""
        return self.dismiss(self._version, reason)

    def observations(self) -> Observations:
        """Return what the answers say about the items, with each person's estimated rate of errors."""
        entries, on_items, on_rules = self.heard, [], []
        errors = error_rates(entries)
        for asked, answer in ((entry.asked, entry.answer) for entry in entries if entry.answer.choice is not None):
            if asked.claim is None:
                on_items += [ItemAnswer(*implied, errors[answer.person]) for implied in self.task.interpret(answer)]
                continue
            examples = tuple(item for key, _ in asked.cards if (item := self.task.find(key)) is not None)
            choices = self.task.question(examples[0]).choices if examples else ()
            if (claim := asked.claimed(choices)) is not None:
                said = answer.choice == YES, errors[answer.person], answer.key[1]
                on_rules.append(RuleAnswer(examples, choices.index(claim), *said))
        return Observations(on_items, on_rules, len(self.task.classes))

    def rule_question(self, rule: LabelingFunction, label: int, examples: Sequence[int]) -> RuleQuestion:
        """Ask whether the rule is right to give these items this label."""
        shown = tuple(map(self.task.question, examples))
        return RuleQuestion(rule.name, sentence(rule, self.task.classes), shown[0].choices[label], shown)

    def _share(self, entries: Sequence[Entry]) -> bool:
        return self.task.absorb([entry.answer for entry in entries if entry.asked.claim is None])


def sentence(rule: LabelingFunction, classes: Sequence[str]) -> str:
    """Say what any labeling function does."""
    return str(rule.sentence(classes) if hasattr(rule, "sentence") else f"Vote as {rule.name} says.")
