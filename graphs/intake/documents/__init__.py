"""dplyneage's documents, from files, requests and DuckLake commits. They go in as events."""
