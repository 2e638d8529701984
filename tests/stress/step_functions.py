"""Writes random step functions, and makes the same random changes to two copies of their state."""

from types import SimpleNamespace

import numpy as np
from kernels import N

import cuda_oxide_py as ox

PLACES = "it.a", "it.b", "it.inner.c", "it.pair[0]", "it.pair[1]", "it.table['d']", "shared"
SOURCES = (*PLACES, "x", "y", "it.fixed[0]")
NUMBERS = "it.dt", "gain", "step", "0.5", "float(it.weights[1])"


def write_function(random):
    """Its source. No array is written by a kernel that reads an overlapping one."""

    def statement():
        a, b, n = random.choice(SOURCES), random.choice(SOURCES), random.choice(NUMBERS)
        target, other = random.sample([*PLACES, "y"], 2)
        return random.choice(
            [
                f"{target} = mix({a}, {b}, {n})",
                f"{target} = mix({a}, {b}, {n})",
                f"{target} = {a}",
                f"{target}, {other} = {other}, {target}",
                f"{target} = {a}[:]",
                f"scale({a}, {n})",
                f"scale({a}[32:64], {n})",
                f"it.fixed = (mix({a}, {b}, {n}), it.fixed[1])",
                f"it.pair = [{a}, mix({a}, {b}, {n})]",
                f"if it.flag: scale({a}, {n})",
            ]
        )

    result = random.choice(["None", "y", "it.a, y[32:]", "[x, it.b], it.dt", "{'y': y}, it.pair"])
    lines = ["global shared", "y = x", *(statement() for _ in range(random.randint(1, 7)))]
    return "\n    ".join(["def function(it, x, step):", *lines, f"return {result}"])


class WithKernels:
    upload = staticmethod(ox.asarray)

    def __init__(self, kind):
        self.kind = kind

    def mix(self, a, b, number):
        out = ox.empty(N, "f4")
        self.kind.add(a, b, out)
        self.kind.affine(out, 0.5, number)
        return out

    def scale(self, a, number):
        self.kind.affine(a, 0.75, number)


class WithCuPy(WithKernels):
    def upload(self, host):
        import cupy

        return cupy.asarray(host)

    def mix(self, a, b, number):
        return (a + b) * 0.5 + number

    def scale(self, a, number):
        a *= 0.5
        self.kind.affine(a, 1.5, number)


class World:
    """One copy of the function and its state. Two that are given equal generators stay equal."""

    def __init__(self, source, arrays, random, decorate):
        self.arrays, self.random, self.kept = arrays, random, []
        self.scope = {"mix": arrays.mix, "scale": arrays.scale, "gain": 1.0, "shared": self.new()}
        exec(source, self.scope)
        self.function = decorate(self.scope["function"])
        self.it = SimpleNamespace(a=self.new(), b=self.new(), dt=0.25, flag=False)
        self.it.inner, self.it.pair = SimpleNamespace(c=self.new()), [self.new(), self.new()]
        self.it.table, self.it.fixed, self.it.weights = (
            {"d": self.new()},
            (self.new(), 3),
            np.ones(2),
        )
        self.x, self.step = self.new(), 1

    def new(self, length=N):
        return self.arrays.upload(np.arange(length, dtype="f4") + self.random.randrange(100))

    def disturb(self):
        it, place = self.it, self.random.choice(PLACES)
        whole, start = self.new(2 * N), self.random.choice([0, 32, N])
        change = self.random.choice(
            [
                f"{place} = new()",
                f"{place} = {self.random.choice(PLACES)}",
                f"{place}.fill(3)",
                f"{place}, it.a = whole[:{N}], whole[{start}:{start + N}]",
                "world.x = new()",
                "world.x = it.a",
                "world.step = 3 - world.step",
                "it.dt = -it.dt",
                "it.flag = not it.flag",
                "it.weights[1] *= -1",
                "gain = -gain",
            ]
        )
        names = {"it": it, "new": self.new, "whole": whole, "world": self}
        exec(f"global shared, gain; {change}", self.scope, names)

    def call(self):
        if self.random.random() < 0.15:
            self.disturb()
        result = self.function(self.it, self.x, self.step)
        self.kept = [*self.kept[-2:], result]

    def observed(self):
        """Each array's bytes, which of them are the same object, and how they overlap."""
        places = [eval(each, self.scope, {"it": self.it}) for each in (*PLACES, "it.fixed")]
        leaves = list(_leaves([places, self.x, self.kept]))
        arrays = [each for each in leaves if _is_array(each)]
        starts = [
            each._address if isinstance(each, ox.Tensor) else each.data.ptr for each in arrays
        ]
        spans = [(start, start + each.nbytes) for start, each in zip(starts, arrays, strict=True)]
        return (
            [each for each in leaves if not _is_array(each)],
            [ox.asarray(each).to_host().tobytes() for each in arrays],
            [[a is b for b in arrays] for a in arrays],
            [[a[0] < b[1] and b[0] < a[1] and str(a[0] - b[0]) for b in spans] for a in spans],
        )


def _is_array(thing):
    return hasattr(thing, "nbytes")


def _leaves(thing):
    if isinstance(thing, list | tuple | dict):
        yield type(thing)
        for each in thing.values() if isinstance(thing, dict) else thing:
            yield from _leaves(each)
    else:
        yield thing
