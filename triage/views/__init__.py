"""The pages of traces and incidents. Their forms post to the API."""
