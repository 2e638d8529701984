"""Lazy operations, their futures, and the policies that choose streams. Private."""
