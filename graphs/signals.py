"""Each is sent inside the transaction that makes the change. Receivers should only enqueue."""

from django.dispatch import Signal

run_recorded = Signal()
"""A run folder's `run` has been published."""

graph_changed = Signal()
"""A walk may now find something else. `written` has the ids of the datasets whose versions, or the
way that they replace each other, may have changed."""
