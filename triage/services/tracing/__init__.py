"""Works out the answer of a trace, and the groups of rows behind it."""
