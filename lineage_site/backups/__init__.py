"""One portable backup, for either database. docs/operations/backups.md describes its format."""
