"""Views of memory: ours, pinned and foreign. Private."""
