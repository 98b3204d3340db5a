from django.dispatch import Signal

run_recorded = Signal()
"""Sent with `run`, inside the transaction that publishes it. Receivers should only enqueue."""
