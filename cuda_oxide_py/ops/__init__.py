"""Lazy operations, futures, scheduling policies and graphs. Private."""
