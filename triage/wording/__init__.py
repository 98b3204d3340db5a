"""Sentences for someone just woken."""
