"""Capturing sequential code as a CUDA graph, and replaying it. Private."""
