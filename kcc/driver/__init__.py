"""Runs a build: its tasks, the processes that run them, and the cache of their results."""
