"""Tables and pictures, for the objects that print or draw themselves. Private."""
