"""Fan and Li's rule evaluator, whose networks load torch only when it is fitted."""

from lfkit.learning.gan.model import GAN

__all__ = ["GAN"]
