"""Other projects' private names, each tried before it is first needed. Private."""
