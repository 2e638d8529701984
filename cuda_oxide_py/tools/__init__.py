"""What starts the package from outside: the command line, the magic and pytest. Private."""
