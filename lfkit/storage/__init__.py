"""Save fitted estimators as data, and load them without running any stored code."""
