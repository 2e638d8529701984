from enum import IntEnum
from typing import final

class Mode(IntEnum):
    READ = 0
    WRITE = 1
    ATOMIC = 2

@final
class History: ...
