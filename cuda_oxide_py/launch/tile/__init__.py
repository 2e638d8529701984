"""cuTile kernels, in which the program is written for one tile of data. Private."""

from ...storage.old_pickles import moved_from

__getattr__ = moved_from(__name__)
