"""The stand-in gives the answers that CuPy gave on a GPU, to each call of `cupy_table/calls.py`.

To add a call, put it there and run `cupy_table/record.py` on a GPU.
"""

import re

import pytest
from cupy_table import answers, calls, comparison

import cuda_oxide_py as ox

pytestmark = pytest.mark.sim
RECORDED = answers.load()

# The calls whose numbers differ. All else about their results must agree. The manual lists them.
OTHER_NUMBERS = [
    # CUB joins long rows in another order, so a wrong expression gives another wrong number.
    r"ReductionKernel.*'(a\+b\*b|a\*3-b)'.*\(a\) ; I . (700x3|3x700|40x70)",
    r"ReductionKernel.*'(a\+b\*b|a\*3-b)'.*axis=1.* ; I C 3x700",
    r"linalg\.(inv|solve|cholesky)\((a\*0|-a)",  # All NaN, where a GPU has infinities too.
    r"cp\.(hanning|hamming|blackman|kaiser|poly)\(|special\.erf\(a\) ; B",  # CuPy is less exact.
    r"cp\.nanvar\(a\) ; f C 0x3",  # NaN, where CuPy has 0.
]
# Mistakes that raise here. CuPy raises something else, or does not notice them.
REFUSED = [
    r"cp\.choose\(.* ; f ",
    r"cp\.interp\(a,a\[0\]\.get",
    r"(cp\.lexsort|a\.flat\[1\]|cp\.compress).* ; f C (-|0x3) ",
    r"(irfft2\(a\)|histogram2d.*|quantile.*) ; i C 4 ",
]


@pytest.fixture(scope="module")
def answer():
    with ox.testing.patch_cupy(strict=True):
        import cupy
        import cupyx

        yield lambda call: answers.answer(cupy, cupyx, call)


def is_listed(call, patterns):
    return any(re.search(pattern, call) for pattern in patterns)


def test_each_call_has_a_recorded_answer():
    assert set(calls.calls()) == set(RECORDED)


@pytest.mark.parametrize("group", calls.GROUPS, ids=lambda group: group.__name__.strip("_"))
def test_the_stand_in_answers_as_cupy_did(answer, group):
    faults = []
    for call in calls.calls([group]):
        ours = answer(call)
        if "raises" in ours and is_listed(call, REFUSED):
            continue
        for difference in comparison.differences(call, ours, RECORDED[call]):
            if not (difference.startswith("values") and is_listed(call, OTHER_NUMBERS)):
                faults.append(f"{call}: {difference} {ours.get('message', '')}")
    assert not faults, "\n".join(faults[:40])


@pytest.mark.parametrize("pattern", OTHER_NUMBERS + REFUSED)
def test_each_listed_difference_is_still_one(answer, pattern):
    listed = (call for call in RECORDED if re.search(pattern, call))
    assert any(any(comparison.differences(it, answer(it), RECORDED[it])) for it in listed)


@pytest.mark.parametrize(
    ("source", "fact"),
    [
        ("cp.asfortranarray(a.copy())", "strides"),
        ("a", "alias"),
        ("a.astype('d')", "type"),
        ("a[::-1].copy()", "values"),
        ("a * np.float32(1.0001)", "values"),
        ("(a.copy(), a.fill(0))[0]", "changed a"),
        ("a.copy(1, 2)", "raises"),
    ],
)
def test_the_comparison_sees_each_kind_of_fault(answer, source, fact):
    call = "a.copy() ; f C 4x6 mixed"
    wrong = answer(call.replace("a.copy()", source))
    assert any(
        line.startswith(fact) for line in comparison.differences(call, wrong, RECORDED[call])
    )
