"""Which accesses the rewriting of PTX ties to which pointers. It needs NVRTC, but no GPU."""

import pytest

from cuda_oxide_py.compiler.build import compile_source
from cuda_oxide_py.compiler.ptx.bounds import Places, with_checks
from cuda_oxide_py.compiler.ptx.parser import parse
from cuda_oxide_py.compiler.source import Source

pytest.importorskip("cuda.bindings.nvrtc")


def rewritten(parameters, body, before=""):
    code = (
        f'{before}\nextern "C" __global__ void k({parameters}) {{ int t = threadIdx.x;\n{body} }}'
    )
    ptx = compile_source(Source(code, ("-lineinfo",)), "90").ptx.decode()
    text, kernels = with_checks(ptx, "kernel.cu", Places(256, 512, {"table": 0x7000}), lambda _: 32)
    return text, kernels.get("k")


def positions(check):
    return sorted(origin[0][0] for origin in check.sites[0][0].origins)


def test_neighbours_share_one_test_and_each_keeps_its_line():
    text, checked = rewritten(
        "const float* x, float* y", "float a = x[t + 1];\ny[t] = a + x[t + 3];"
    )
    reads, write = checked.checks
    assert [(site.offset - reads.offset, line) for site, line in reads.sites] == [(0, 3), (8, 4)]
    assert (positions(reads), positions(write), checked.untied) == ([0], [1], 0)
    assert [nbytes for _, nbytes in checked.bounds] == [12, 4]
    assert parse(text).functions["k"].parameters[-1] == "ox_bounds"


def test_an_access_through_either_of_two_pointers_is_tied_to_both():
    _, checked = rewritten("float* a, float* b, int n", "(n ? a : b)[t] = 1;")
    assert [positions(each) for each in checked.checks] == [[0, 1]]


def test_a_pointer_from_a_table_and_a_function_that_is_not_inlined_are_counted():
    before = "__device__ __noinline__ void put(float* y) { y[threadIdx.x] = 2; }"
    _, checked = rewritten("float** all, float* y", "all[t][0] = 1; put(y);", before)
    assert (len(checked.checks), checked.untied) == (1, 2)


def test_a_line_inside_a_header_is_that_of_its_call():
    _, checked = rewritten("int* y", "\natomicAdd(y + t, 1);")
    assert [line for _, line in checked.checks[0].sites] == [4]


def test_a_loop_that_the_compiler_writes_has_the_line_of_its_test():
    _, checked = rewritten("int* y", "\nif (!t) memset(y, 0, 1028);")
    assert [line for _, line in checked.checks[0].sites] == [4]


def test_a_variable_is_the_plain_modules():
    text, checked = rewritten("", "table[t] += 1;", "__device__ int table[8];")
    assert (
        "0x7000" in text and text.count("table") == 1 and positions(checked.checks[0]) == ["table"]
    )


@pytest.mark.parametrize(
    ("body", "spins"),
    [
        ("while (atomicCAS(y, 0, 1)) {}", True),
        ("while (!*(volatile int*)y) {}", True),
        ("for (int i = t; i < n; i += 32) atomicAdd(y, i);", False),
    ],
)
def test_only_a_loop_that_waits_for_another_thread_looks_for_a_failure(body, spins):
    assert ("ld.volatile.global.u32 %ox_word" in rewritten("int* y, int n", body)[0]) == spins
