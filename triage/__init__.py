"""What people do about it: traces and comparisons."""
