"""Backtrail beside stated baselines, at ten million links and a hundred thousand datasets."""
