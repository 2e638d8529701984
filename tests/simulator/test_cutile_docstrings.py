"""The examples in the installed cuTile's docstrings, as a conformance suite for the interpreter.

They are read at test time. Each runs on the host whatever the machine has: `ct.launch` is replaced
by the interpreter, and the name `torch` by the few array constructors that the examples call.
"""

import doctest
import inspect
import re
import runpy
import textwrap
from types import SimpleNamespace

import cuda.tile as ct
import ml_dtypes
import numpy as np
import pytest
from cuda.tile import _stub
from tile_support import run

from cuda_oxide_py.errors import CompileError

DIRECTIVE = re.compile(r"^( *)\.\. (testcode|testoutput)::.*\n((?:\1 +.*\n|\n)*)", re.MULTILINE)
OPTION = re.compile(r"^:(\w+): (.*)\n", re.MULTILINE)


def documented(owner):
    for name, member in vars(owner).items():
        member = member.fget if isinstance(member, property) else member
        if getattr(member, "__module__", None) == _stub.__name__:
            yield member, name
            if isinstance(member, type):
                yield from documented(member)


def read_examples():
    examples = []
    for member, name in dict(documented(_stub)).items():
        for _, directive, block in DIRECTIVE.findall(inspect.cleandoc(member.__doc__ or "") + "\n"):
            text = textwrap.dedent(block)
            if directive == "testcode":
                examples.append({"name": name})
            examples[-1] |= {directive: OPTION.sub("", text).strip(), **dict(OPTION.findall(text))}
    return examples


EXAMPLES = read_examples()
# The others start one process per GPU, to share multicast memory.
ON_ONE_DEVICE = [example for example in EXAMPLES if example["template"] != "torchrun.py"]


class HostTensor(np.ndarray):
    def to(self, dtype):
        return self.astype(dtype)

    def permute(self, *axes):
        return self.transpose(axes)

    def contiguous(self):
        return self.copy()

    def unique(self):
        return np.unique(self)


def constructor(make):
    def construct(*args, dtype=None, device=None):
        array = make(*args)
        default = np.float32 if array.dtype == np.float64 else array.dtype
        return array.astype(dtype or default).view(HostTensor)

    return construct


HOST_TORCH = SimpleNamespace(
    arange=constructor(np.arange),
    tensor=constructor(np.array),
    full=constructor(np.full),
    ones=constructor(lambda *shape: np.ones(np.ravel(shape))),
    zeros=constructor(lambda *shape: np.zeros(np.ravel(shape))),
    empty=constructor(lambda *shape: np.zeros(np.ravel(shape))),
    int32=np.int32,
    float32=np.float32,
    float8_e4m3fn=ml_dtypes.float8_e4m3fn,
    float8_e8m0fnu=ml_dtypes.float8_e8m0fnu,
    cuda=SimpleNamespace(synchronize=lambda: None),
)


def test_every_example_in_the_docstrings_is_found():
    # One written example can serve a whole family of functions.
    assert len(EXAMPLES) >= inspect.getsource(_stub).count(".. testcode::") > 100


@pytest.mark.parametrize("example", ON_ONE_DEVICE, ids=lambda example: example["name"])
def test_an_example_prints_what_its_docstring_says(example, tmp_path, monkeypatch, capsys):
    code = example["testcode"]
    if example["template"] == "kernel_wrapper.py":
        body = textwrap.indent(code, "    ")
        code = f"@ct.kernel\ndef kernel():\n{body}\nct.launch(stream, (1,), kernel, ())\n"
    script = tmp_path / "example.py"
    script.write_text(code)
    monkeypatch.setattr(ct, "launch", lambda stream, grid, kernel, args: run(kernel, grid, *args))

    names = {"ct": ct, "torch": HOST_TORCH, "stream": None}
    expected = example["testoutput"]

    if expected.startswith("Traceback"):
        with pytest.raises(CompileError) as caught:
            runpy.run_path(str(script), names)
        assert f"\n{type(caught.value.__context__).__name__}:" in expected
        return
    runpy.run_path(str(script), names)
    printed = capsys.readouterr().out.strip()
    flags = sum(getattr(doctest, name) for name in re.findall(r"\w+", example.get("options", "")))
    assert doctest.OutputChecker().check_output(expected, printed, flags), (printed, expected)
