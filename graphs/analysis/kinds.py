"""What sort of thing a dataset is, where nobody has said."""

import re

from graphs.analysis.names import Name

_SCHEMES = {
    "event": "amqp eventhubs kafka kinesis nats pubsub pulsar rabbitmq sns sqs",
    "api": "graphql grpc http https",
    "dashboard": "grafana looker metabase powerbi quicksight redash superset tableau",
    "model": "mlflow",
    "external_system": "hubspot netsuite salesforce sap stripe workday zendesk",
    "file": "abfs abfss dbfs file ftp gs hdfs s3 s3a s3n sftp wasb wasbs",
}
_BY_SCHEME = {scheme: kind for kind, schemes in _SCHEMES.items() for scheme in schemes.split()}
_BY_FACET = {
    **{word: word for word in ("table", "file", "model", "dashboard", "metric", "api")},
    "view": "table",
    "topic": "event",
    "stream": "event",
}
_MODEL_FILE = re.compile(r"\.(onnx|safetensors|pt|pth|joblib|pmml|keras)$", re.IGNORECASE)


def kind_inferred(names: list[Name], *, facet: str, role: str) -> str:
    """From OpenLineage's dataset type and our own. A path that has a table's name is a table."""
    by_scheme = {_BY_SCHEME.get(name.namespace.partition(":")[0].lower()) for name in names}
    if role == "export":
        return "export"
    if facet in _BY_FACET:
        return _BY_FACET[facet]
    if by_scheme == {"file"}:
        return "model" if _MODEL_FILE.search(names[0].name) else "file"
    otherwise = "dashboard" if role == "report" else "table"
    return min(filter(None, by_scheme - {"file"}), default=otherwise)
