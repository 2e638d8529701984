"""Streams, and the one way by which work gets onto them. Private."""
