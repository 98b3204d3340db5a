"""The trace of a value against like periods, where there is no healthy twin."""
