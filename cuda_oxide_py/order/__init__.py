"""Contexts, scopes, timelines and histories: what is in flight, and its order. Private."""
