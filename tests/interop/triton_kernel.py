import triton
import triton.language as tl


@triton.jit
def double(source, target, n: tl.constexpr):
    offsets = tl.arange(0, n)
    tl.store(target + offsets, 2 * tl.load(source + offsets))
