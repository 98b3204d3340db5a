"""What `backtrail demo` shows."""
