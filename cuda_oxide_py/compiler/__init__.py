"""What the compilers know about a kernel: its parameters, reads and writes. Private."""
