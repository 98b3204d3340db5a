"""Questions to the record. Nothing here writes."""
