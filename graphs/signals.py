"""A change is announced inside its transaction, and receivers should only enqueue."""

from django.dispatch import Signal

run_recorded = Signal()
"""A run folder's `run` has been published."""

health_withdrawn = Signal()
"""Nobody vouches for the `run` any more."""

graph_changed = Signal()
"""A walk may now find something else. `written` has the ids of the datasets whose versions, or the
way that they replace each other, may have changed."""

needs_wanted = Signal()
"""Retention asks what else must be kept of the `old` runs. Receivers return a list of `Need`s."""

piles_wanted = Signal()
"""Retention asks what else is stored with some runs' `contents`. Receivers return `Pile`s."""
