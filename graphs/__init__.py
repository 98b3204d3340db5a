"""What happened: datasets, versions, runs, rows, links and owners."""
