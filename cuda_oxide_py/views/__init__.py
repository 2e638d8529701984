"""Storage and the views of it, with single copies and fills. Private."""
