"""OpenLineage: events are stored as they come (`receive`), and folded into the record (`fold`)."""
