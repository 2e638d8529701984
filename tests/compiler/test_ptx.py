"""The analysis is sound on odd kernels, reads inline PTX, and survives damaged text."""

import random

import numpy as np
import pytest
from kernels import is_opaque

import cuda_oxide_py as ox
from cuda_oxide_py.compiler.build import compile_source
from cuda_oxide_py.compiler.ptx.analysis import analyse
from cuda_oxide_py.compiler.source import Source

pytest.importorskip("cuda.bindings")

PRELUDE = """
struct Box { int n; int* p; int* q; };
union Pun { int* p; unsigned long long u; unsigned halves[2]; double d; };
__device__ int* saved;
__device__ __noinline__ int* pick(int* a, int* b, int c) { return c ? a : b; }
__device__ __noinline__ int* second(Box b) { return b.q; }
__device__ __noinline__ void swap(int** a, int** b) { int* t = *a; *a = *b; *b = t; }
__device__ __noinline__ void poke(int* p) { p[1] += 1; }
__device__ __noinline__ int* deep(int* a, int* b, int n) { return n ? deep(b, a, n - 1) : a; }
__device__ int* left(int* a, int*) { return a; }
__device__ int* right(int*, int* b) { return b; }
"""
# Each sets `r` from the pointers `p` and `q`, and the condition `c`.
MOVES = [
    "{r} = {c} ? {p} : {q};",
    "{r} = pick({p}, {q}, {c});",
    "{r} = second(Box{{{c}, {p}, {q}}});",
    "{r} = {p}; {{ int* t = {q}; if ({c}) swap(&{r}, &t); }}",
    "{r} = deep({p}, {q}, {c});",
    "{{ int* t[] = {{{p}, {q}, {p}}}; {r} = t[{c} + n / 64]; }}",
    "{{ __shared__ int* volatile t[2]; t[0] = {p}; t[1] = {q}; {r} = t[{c}]; }}",
    "{r} = {p}; for (int i = 0; i < n; ++i) {r} = {r} == {p} ? {q} : {p};",
    "{r} = (int*)((char*){p} + (volatile long)((char*){q} - (char*){p}));",
    "{r} = (int*)((size_t){p} & ~size_t(15));",
    "{r} = (int*)((size_t){p} ^ (({c} ? ~0ull : 0) & ((size_t){p} ^ (size_t){q})));",
    "{{ volatile Pun t, u; t.p = {p}; u.halves[0] = t.halves[0]; u.halves[1] = t.halves[1]; "
    "{r} = u.p; }}",
    "{r} = (int*)(size_t)((double)(size_t){p} + n / 64);",
    "{r} = (int*)__shfl_sync(1, (unsigned long long){p}, 0);",
    "{{ Box t; memcpy(&t.p + {c}, &{p}, 8); memcpy(&t.q - {c}, &{q}, 8); {r} = t.p; }}",
    "{r} = ({c} ? left : right)({p}, {q});",
    "*(int* volatile*)&saved = {p}; {r} = *(int* volatile*)&saved;",
    "{r} = {c} ? (int*)address : {p};",
    "{r} = {c} ? box.p : {p};",
    "{r} = list[{c}];",
]
WRITES = ["{p}[{c}] += 1;", "atomicAdd({p}, 1);", "poke({p});", "if ({c}) *{p} += {q}[2];"]


def odd_kernel(name, rng):
    pointers, lines = ["a", "b", "((int*&)c)"], []

    def fill(template, result=""):
        p, q = rng.sample(pointers, 2)
        return template.format(r=result, p=p, q=q, c=f"(n >> {rng.randrange(3)} & 1)")

    for index in range(rng.randint(1, 3)):
        lines.append(f"int* r{index}; {fill(rng.choice(MOVES), f'r{index}')}")
        pointers += [f"r{index}"] * 3
    lines += [fill(rng.choice(WRITES)) for _ in range(rng.randint(1, 2))]
    parameters = "int* a, int* b, const int* c, Box box, int** list, size_t address, int n"
    return f'extern "C" __global__ void {name}({parameters}) {{ {" ".join(lines)} }}\n'


@pytest.mark.parametrize("seed", range(3))
def test_whatever_a_kernel_writes_is_called_written_unless_it_is_opaque(seed):
    rng = random.Random(seed)
    kernels = {f"k{index}": odd_kernel(f"k{index}", rng) for index in range(40)}
    module, decided, reads = ox.RawModule(PRELUDE + "".join(kernels.values())), 0, 0
    for name, code in kernels.items():
        kernel, arrays = module.get_function(name), [ox.full(8, 1, "i4") for _ in range(7)]
        a, b, c, field, first, second, hidden = arrays
        with ox.trace() as trace, ox.testing.unchecked(kernel):
            for n in range(8):
                opaque = is_opaque(
                    kernel, a, b, c, (0, field, None), [first, second], hidden.ptr, n
                )
        ox.synchronize()
        modes = {use.storage: use.mode for use in trace.submissions[-1].uses}
        for each in () if opaque else arrays:
            is_changed = not np.array_equal(each.to_host(), np.ones(8))
            assert modes.get(each.storage.id) == "write" or not is_changed, code
            reads += modes.get(each.storage.id) == "read"
        decided += not opaque
    assert decided >= 10 and reads >= 2 * decided


def effects(body, parameters="float* a, float* b", *options):
    code = f'extern "C" __global__ void k({parameters}) {{ {body} }}'
    return compile_source(Source(code, options), "90").effects("k")


def positions(paths):
    return sorted({path[0] for path in paths})


SHARED = "__shared__ float s[8]; unsigned at = __cvta_generic_to_shared(s);"


@pytest.mark.parametrize(
    ("body", "written"),
    [
        ('asm volatile("st.global.f32 [%0], %1;" :: "l"(b), "f"(*a));', [1]),
        ('asm volatile("red.global.add.f32 [%0+4], %1;" :: "l"(a), "f"(*b));', [0]),
        ('asm volatile("{ .reg .b64 t; mov.b64 t, %0; st.u32 [t], 0; }" :: "l"(b));'
         'asm volatile("{ .reg .b64 t; .reg .b32 v; mov.b64 t, %0; ld.u32 v, [t]; }" :: "l"(a));',
         [1]),
        (SHARED + 'asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" :: "r"(at), "l"(a));'
         "*b = s[threadIdx.x];", [1]),
        (SHARED + 'asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 16;"'
         ':: "l"(a), "r"(at));', [0]),
    ],
)  # fmt: skip
def test_inline_ptx_is_followed(body, written):
    found = effects(body)
    assert (positions(found.written), found.escaped, found.strays) == (written, (), False)


def test_an_instruction_that_is_not_known_may_do_anything_with_its_operands():
    found = effects('asm volatile("discard.global.L2 [%0], 128;" :: "l"(a));')
    assert positions(found.escaped) == [0] and () in found.sums


def test_a_debug_build_is_followed_too():
    found = effects("float* p[] = {a, b}; *p[1] = *p[0];", "float* a, float* b", "-G")
    assert 1 in positions(found.written) and found.is_known


def test_a_barrier_of_the_whole_grid_hides_nothing():
    code = """#include <cooperative_groups.h>
        extern "C" __global__ void k(float* a) { cooperative_groups::this_grid().sync(); }"""
    assert () not in compile_source(Source(code), "90").effects("k").sums


@pytest.mark.parametrize(
    ("helper", "body", "plain"),
    [
        ("", '*a = sinf(*a); printf("%f", *a);', False),
        (
            "__device__ int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); }",
            "*a = f(*a);",
            True,
        ),
        ("__global__ void child() {}", "child<<<1, 1>>>();", True),
        ("", "(*(void (**)())a)();", True),
    ],
)
def test_a_launch_from_the_device_or_an_unknown_stack_needs_a_plain_launch(helper, body, plain):
    code = f'{helper}\nextern "C" __global__ void k(float* a) {{ {body} }}'
    assert compile_source(Source(code, ("-dc",)), "90").effects("k").needs_plain_launch == plain


def test_damaged_text_is_survived():
    rng = random.Random(0)
    whole = compile_source(Source(PRELUDE + odd_kernel("k", rng) + odd_kernel("j", rng)), "90").ptx
    text, unread = whole.decode(), 0
    pieces = [*'{}[]();,@:|"%.-', "/*", ".entry", ".func", "call", "9" * 30, "\0", "ld.u64 ", " "]
    for _ in range(400):
        damaged = text
        for _ in range(rng.randint(1, 4)):
            at, length = rng.randrange(len(damaged)), rng.choice([0, 1, 1, 5, 40])
            damaged = damaged[:at] + rng.choice(pieces) + damaged[at + length :]
        unread += not analyse(damaged)
    assert 0 < unread < 400
    assert analyse(text[: text.rindex("}")]) == {}


@pytest.mark.timeout(20)
@pytest.mark.parametrize("piece", [*'{[("@/ ', "/*", ".entry ", ".func (", ".section ", "a:", "a,"])
def test_no_repeated_piece_takes_quadratic_time(piece):
    for start, end in ("", ""), ("", ";"), (".entry k() {", ""), (".entry k() { mov.u64 ", ";}"):
        found = analyse(start + piece * 100_000 + end)
        assert all(not effects.written for effects in found.values())
