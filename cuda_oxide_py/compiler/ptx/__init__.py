"""What a kernel touches, read from its PTX. `analysis.analyse` is the way in."""
