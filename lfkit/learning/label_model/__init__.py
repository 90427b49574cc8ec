"""The label model: each item's class, estimated from the votes alone."""

from lfkit.learning.label_model.model import LabelModel

__all__ = ["LabelModel"]
