"""One GPU host runtime for SIMT and Tile kernels."""
