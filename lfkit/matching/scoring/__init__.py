"""The fifth step: the threshold matcher, and the fitted models applied to any pairs."""
