"""What pipelines import to talk to a Backtrail server.

The names below and `backtrail.airflow.GateSensor` are public. Whatever starts with an underscore
is not.
"""

from backtrail._errors import BacktrailError
from backtrail._gate.answers import Answer, Hold
from backtrail._gate.call import gate

__all__ = ["Answer", "BacktrailError", "Hold", "gate"]
