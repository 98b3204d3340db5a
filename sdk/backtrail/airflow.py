"""A sensor that holds an Airflow task back while its dataset is paused."""

from collections.abc import Sequence
from typing import Any

from backtrail._errors import BacktrailError
from backtrail._gate.call import gate
from backtrail._gate.options import NoAnswer

try:
    from airflow.sdk import BaseHook, BaseSensorOperator
except ImportError:  # Before Airflow 3.1.
    from airflow.hooks.base import BaseHook
    from airflow.sensors.base import BaseSensorOperator
try:
    from airflow.sdk.exceptions import AirflowFailException
except ImportError:  # It moved later than the classes above.
    from airflow.exceptions import AirflowFailException

__all__ = ["GateSensor"]

# What a template renders for a run that asked for no override.
_NO_REASON = ("", "None", "False")


class GateSensor(BaseSensorOperator):
    """Succeeds when the dataset may be published. Put it just before the task that publishes.

    A replay's pass comes from `backtrail_pass` in the DAG run's conf, or else `BACKTRAIL_PASS`.

    Args:
        conn_id: An HTTP connection whose password is the token. Without one, the worker's
            `BACKTRAIL_URL` and `BACKTRAIL_TOKEN` are used.
        no_answer: As for `backtrail.gate`. "wait" pokes again, and "stop" fails the task.
        override: A reason to publish in spite of any pause. One that renders empty is none.
        log_only: As for `backtrail.gate`.
        mode: A pause may last hours, so by default the sensor frees its slot between pokes.
    """

    template_fields: Sequence[str] = ("namespace", "dataset", "conn_id", "override")

    def __init__(
        self,
        *,
        namespace: str,
        dataset: str,
        conn_id: str | None = None,
        no_answer: NoAnswer = "wait",
        override: str | None = None,
        log_only: bool | None = None,
        mode: str = "reschedule",
        **kwargs: Any,
    ) -> None:
        super().__init__(mode=mode, **kwargs)
        self.namespace = namespace
        self.dataset = dataset
        self.conn_id = conn_id
        self.no_answer: NoAnswer = no_answer
        self.override = override
        self.log_only = log_only

    def poke(self, context: Any) -> bool:
        url, token = _connection(self.conn_id) if self.conn_id else (None, None)
        conf = getattr(context.get("dag_run"), "conf", None) or {}
        override = None if str(self.override).strip() in _NO_REASON else self.override
        try:
            answer = gate(
                self.namespace,
                self.dataset,
                no_answer=self.no_answer,
                passes=conf.get("backtrail_pass") or None,
                override=override,
                log_only=self.log_only,
                url=url,
                token=token,
            )
        except BacktrailError as error:
            raise AirflowFailException(str(error)) from None
        if answer.problem and not answer and self.no_answer == "stop":
            raise AirflowFailException(str(answer))
        return bool(answer)


def _connection(conn_id: str) -> tuple[str, str]:
    """Reads the fields as Airflow's HTTP hook does: the scheme is in the host, or the schema."""
    connection = BaseHook.get_connection(conn_id)
    address = connection.host or ""
    if "://" not in address:
        scheme = connection.schema or ("https" if connection.conn_type == "https" else "http")
        address = f"{scheme}://{address}"
    if connection.port:
        scheme, _, rest = address.partition("://")
        host, slash, path = rest.partition("/")
        address = f"{scheme}://{host.removesuffix(f':{connection.port}')}:{connection.port}"
        address += slash + path
    return address, connection.password or ""
