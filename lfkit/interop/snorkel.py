"""Snorkel's applier and label model, with its signatures and conventions, on lfkit's engine."""

from lfkit.interop.snorkel_applier import PandasLFApplier
from lfkit.interop.snorkel_model import LabelModel

__all__ = ["LabelModel", "PandasLFApplier"]
