"""Tracing, notebooks, the pytest plugin and the command line. Private."""
