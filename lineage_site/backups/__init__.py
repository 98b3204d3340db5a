"""One portable backup, for either database. docs/backups.md describes its format."""
