"""For tests of the headers that real kernels include, which run on both backends."""

import numpy as np

import cuda_oxide_py as ox


def run(module, name, threads, *arguments, blocks=1):
    """Launch on uploads of the NumPy arrays among `arguments`, and give what each then holds."""
    given = [ox.asarray(each) if isinstance(each, np.ndarray) else each for each in arguments]
    block = threads if isinstance(threads, tuple) else (threads,)
    module.get_function(name)((blocks,), block, tuple(given))
    return [each.to_host() for each in given if isinstance(each, ox.Tensor)]


def table(element, inputs, expressions):
    """A kernel's parameters and body. Each thread reads its column of `in` into the names in
    `inputs`, and writes the expressions to its column of `out`."""
    reads = ", ".join(f"{name} = in[{row} * n + t]" for row, name in enumerate(inputs))
    writes = "".join(f"out[{row} * n + t] = {each};\n" for row, each in enumerate(expressions))
    head = f"int t = threadIdx.x, n = blockDim.x; {element} {reads};"
    return f"(const {element}* in, {element}* out) {{ {head}\n{writes}}}\n"


def evaluate(module, name, expressions, *columns):
    """The values of a `table` kernel, by expression."""
    inputs = np.stack(columns)
    outputs = np.zeros((len(expressions), inputs.shape[1]), inputs.dtype)
    return dict(
        zip(expressions, run(module, name, inputs.shape[1], inputs, outputs)[1], strict=True)
    )


KERNEL = 'extern "C" __global__ void '
