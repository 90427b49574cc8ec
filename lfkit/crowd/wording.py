"""The words in which a question is put to a person.

The log says of a rule whether it is right. But a right rule may be one that says "no", so people are asked the item
question about all the examples at once instead, and their yes means what it means everywhere else.
"""

import math
from typing import NamedTuple

from lfkit.crowd.formulas import in_words
from lfkit.crowd.questions import NO, YES, ItemQuestion, Question, RuleQuestion
from lfkit.crowd.replies import shortcuts, target_of


class Option(NamedTuple):
    """A person reads ``label``, and types ``word`` or ``key``. The log gets ``choice``."""

    label: str
    word: str
    key: str
    choice: str


def wording(question: Question) -> tuple[str, str]:
    """The question's heading, and a line that explains it."""
    if isinstance(question, ItemQuestion):
        target = target_of(question)
        return (f"{target.field}: " if target and target.kind == "value" else "") + question.prompt, ""
    if not question.examples:
        return "Is this rule right?", in_words(question.sentence)
    first, count = question.examples[0], len(question.examples)
    asked = "".join(first.prompt.partition("?")[:2])
    shown = "pair of rows" if len(first.card.records) == 2 else "row"
    explanation = f"Each numbered {shown} is an example of this rule. {in_words(question.sentence)}"
    if first.suggestion is not None:
        explanation += " Count a cell as wrong only if the value after the arrow mends it."
    if first.corrects == "span":
        explanation += " Count an example only if the highlight is exactly the name."
    if _is_yes_or_no(first):
        return f"{asked} Answer for {'this example' if count == 1 else f'all {count} examples at once'}.", explanation
    return f"{asked} Is it “{_label(first, question.claim)}” {_counts(question)[0]}?", explanation


def options(question: Question) -> list[Option]:
    """What a person can answer, beside "unsure", in the order to show."""
    keys = shortcuts(question.choices)
    if isinstance(question, ItemQuestion) or not question.examples:
        return [Option(_label(question, choice), choice, key, choice) for choice, key in keys.items()]
    enough, too_many = _counts(question)
    if not _is_yes_or_no(question.examples[0]):
        return [Option(f"Yes, {enough}", YES, "y", YES), Option("No", NO, "n", NO)]
    return [
        Option(f"{word.capitalize()}, {enough if right else too_many}", word, key, YES if right else NO)
        for word, key in keys.items()
        for right in [word == question.claim]
    ]


def about_the_rule(question: RuleQuestion) -> str:
    """A rule question whose yes is the log's, for those who answer in a file."""
    asked = f' to "{question.examples[0].prompt}"' if question.examples else "."
    return (
        f'Is this rule right? {in_words(question.sentence)} It answers "{question.claim}"{asked} '
        f"Say yes if that answer is right {_counts(question)[0]}."
    )


def _counts(question: RuleQuestion) -> tuple[str, str]:
    """On how many examples the rule must be right to pass, and on how many wrong to fail."""
    count = len(question.examples)
    needed = math.ceil(9 * count / 10)
    if needed < count:
        return f"in {needed} or more of the {count}", f"in {count - needed + 1} or more of the {count}"
    return "in every example", "in at least one"


def _is_yes_or_no(question: Question) -> bool:
    return set(question.choices) == {YES, NO}


def _label(question: Question, choice: str) -> str:
    if isinstance(question, ItemQuestion) and question.labels:
        return question.labels[question.choices.index(choice)]
    return choice.capitalize() if _is_yes_or_no(question) else choice
