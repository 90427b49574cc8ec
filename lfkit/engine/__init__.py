"""The one loop that takes any task's items from rules' votes, through people's answers, to decisions.

`learner` runs the steps: `starting` applies the rules and fits the `chain` of models, `mining` adds rules, and
`refining` asks people. Each step returns a new `state`. These words are used throughout:

belief
    Items by classes: each item's probabilities after one stage, with every item judged alone.
rivals
    Items that exclude each other, such as two partners for one record. `Task.constrain` lets them compete.
settled
    Decided for good, by a known label or a hard rule. An answer may be wrong, and settles nothing.
heard
    What the answers say of items and rules.
told
    Each item's known label, or else the last answer about it.
own rules
    The written and the proposed ones, as opposed to the mined.
dissenting rule
    A mined rule that goes against the models. Once a person has confirmed it, it is *upheld*, and overrules them.
stake
    What an answer about an item would also clear up in the items that are tied to it.
"""
