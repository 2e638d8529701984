"""CuPy's refusal to call cuBLAS, cuSPARSE and cuSOLVER in a capture. Checked on CuPy 14.2.

Those libraries can be captured, and CuPy refuses only out of caution. Each of its modules for them
asks `streamIsCapturing` through a pointer that it imported. That pointer is found by its value, and
is replaced with one to a function that says no on a thread that has one of our captures open.
"""

from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport intptr_t, uintptr_t
from libc.string cimport strcmp

import os
from types import ModuleType


cdef extern from "<link.h>" nogil:
    """
    static __thread int is_lifted;
    static int (*cupys_answer)(intptr_t, int);
    static int our_answer(intptr_t stream, int flag) {
        return is_lifted ? 0 : cupys_answer(stream, flag);
    }
    """
    int is_lifted
    void* cupys_answer
    int our_answer(intptr_t, int)

    enum:
        PT_LOAD
        PF_W

    ctypedef struct Elf64_Phdr:
        unsigned p_type, p_flags
        uintptr_t p_vaddr, p_filesz, p_memsz

    struct dl_phdr_info:
        uintptr_t dlpi_addr
        const char* dlpi_name
        const Elf64_Phdr* dlpi_phdr
        int dlpi_phnum

    int dl_iterate_phdr(int (*)(dl_phdr_info*, size_t, void*) noexcept, void*)


cdef int replace_in(dl_phdr_info* library, size_t size, void* path) noexcept nogil:
    """Search a library's variables that begin as zero. Gives how many were replaced."""
    cdef int replaced = 0
    cdef void** word
    cdef uintptr_t start
    for index in range(0 if strcmp(library.dlpi_name, <const char*>path) else library.dlpi_phnum):
        segment = &library.dlpi_phdr[index]
        if segment.p_type == PT_LOAD and segment.p_flags & PF_W:
            start = library.dlpi_addr + segment.p_vaddr
            word = <void**>((start + segment.p_filesz + 7) // 8 * 8)
            while <uintptr_t>(word + 1) <= start + segment.p_memsz:
                if word[0] == cupys_answer:
                    word[0] = <void*>our_answer
                    replaced += 1
                word += 1
    return replaced


def find_question(runtime: ModuleType) -> bool:
    """Note CuPy's own function, given the module that exports it."""
    capsule = runtime.__pyx_capi__["streamIsCapturing"]
    (<void**>&cupys_answer)[0] = PyCapsule_GetPointer(
        capsule, b"int (intptr_t, int __pyx_skip_dispatch)"
    )
    return True


def answer_for(module: ModuleType) -> None:
    """Have one of the libraries' modules ask us. If it has no such pointer, its refusal stands."""
    cdef bytes path = os.fsencode(module.__file__)
    dl_iterate_phdr(replace_in, <char*>path)


def lift(bint lifted) -> None:
    """Say whether this thread has one of our captures open."""
    (&is_lifted)[0] = lifted
