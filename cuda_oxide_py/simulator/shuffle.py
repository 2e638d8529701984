"""The order of the blocks and threads inside a launch, which follows the simulator's seed."""

import random


class Shuffle:
    def __init__(self) -> None:
        self.reseed(0)

    def reseed(self, seed: int) -> None:
        self._random = random.Random(seed) if seed else None

    def draw(self) -> int:
        """The seed of one launch. With 0, its blocks and threads start in index order."""
        return 0 if self._random is None else self._random.randrange(1, 1 << 64)


shuffle = Shuffle()
