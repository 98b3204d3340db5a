"""Questions about traces and incidents. Nothing here writes."""
