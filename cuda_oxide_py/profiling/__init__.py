"""Traces, timing and tuning. Private."""
