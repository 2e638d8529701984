"""Tensors, buffers, pinned memory, transfers, borrows and virtual memory. Private."""
