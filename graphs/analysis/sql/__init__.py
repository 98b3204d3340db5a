"""A dataset's derivation from the SQL that wrote it, with no database to ask."""
