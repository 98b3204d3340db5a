"""The routes under /api/v1 for traces and incidents."""
