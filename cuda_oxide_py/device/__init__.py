"""The only code that talks to a device. Private."""
