"""cuTile kernels, in which the program is written for one tile of data. Private."""
