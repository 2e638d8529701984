"""Blocks, accesses to them, borrows and the pool. Private."""
