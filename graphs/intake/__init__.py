"""One module or package for each outside format, each ending in the same few services."""
