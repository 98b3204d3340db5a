"""The pages of the record. Their forms post to the API."""
