"""Streams, submissions, use records and the release of memory. Private."""
