"""What each web process counts for itself. No label holds anything that a user wrote."""

from prometheus_client import Counter, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

REQUESTS = Counter("backtrail_requests", "Requests answered.", ["method", "route", "status"])
REQUEST_SECONDS = Histogram(
    "backtrail_request_seconds",
    "Time until the answer began.",
    ["route"],
    buckets=(0.01, 0.05, 0.1, 0.25, 1, 2.5, 10),
)
EVENTS_REFUSED = Counter("backtrail_events_refused", "Events that could not be used.")
GATE_ANSWERS = Counter("backtrail_gate_answers", "Datasets that were asked about.", ["answer"])

# A series that first appears at 1 shows no increase.
for _answer in ("open", "paused", "let_through", "unknown"):
    GATE_ANSWERS.labels(_answer)
