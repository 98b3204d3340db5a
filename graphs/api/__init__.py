"""The routes under /api/v1 that write and read the record."""
