"""Saved models: a folder of JSON and plain arrays, with no pickle and no code.

`models` saves and loads a `folder`. Its permanent part is the `contents` that `tasks` takes from each estimator,
written by `values`. Its `fitted` part only spares a refit: without it, an estimator is loaded `dormant`.
"""
