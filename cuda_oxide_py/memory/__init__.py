"""Blocks of memory, the pool that they come from, and freeing them later. Private."""
