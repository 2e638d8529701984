"""A CPU device that runs work as late as it may, so a missing wait gives a wrong answer."""
