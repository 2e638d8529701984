from collections.abc import Callable
from typing import final

class Work:
    def __call__(self, stream: int) -> None: ...
    def forbid_early_start(self) -> None: ...

@final
class KernelLaunch(Work): ...

@final
class GraphLaunch(Work):
    def __init__(self, graph: int) -> None: ...

@final
class PythonWork(Work):
    def __init__(self, function: Callable[[int], object]) -> None: ...
