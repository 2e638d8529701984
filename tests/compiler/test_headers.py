"""Headers as users really write and save them: never stale, and readable or refused by name."""

import codecs
import os
import shutil

import numpy as np
import pytest

import cuda_oxide_py as ox
from cuda_oxide_py.compiler import headers, text
from cuda_oxide_py.compiler.build import compile_source, probe_apart
from cuda_oxide_py.compiler.source import Source

MACROS = """
#define QUOTED(x) #x
#define QUOTE(x) QUOTED(x)
#define JOINED(a, b) a##b
#define JOIN(a, b) JOINED(a, b)
"""
KERNEL = '\nextern "C" __global__ void k(int* x) { *x = VALUE; }'

# The file that is meant, the code, and options besides -I{}/include. `{}` is the test's folder.
IN_FOLDERS = [
    ("include/a.h", '#include "a.h" // an #include like any other', ()),
    ("include/a.h", "", ("-include", "a.h", "-std=c++17")),
    ("include/a.h", '#  include \\\r\n "a.h"', ()),
    ("include/a.h", '#include "sub/goes_up.h"\n#include <a.h>', ()),
    ("other/a.h", '#include "sub/goes_out.h"', ()),
]
BY_PATH = [
    ("other/a.h", '#include "{}/other/a.h"', ()),
    ("other/a.h", "", ("--pre-include={}/other/a.h",)),
    ("include/a.h", "#include <link/a.h>", ()),
]
BY_MACRO = [
    ("include/a.h", '#define H "a.h"\n#include H', ()),
    ("include/a.h", "#include H", ("-DH=<a.h>",)),
    ("include/sm_900.h", MACROS + "#include QUOTE(JOIN(sm_, 900).h)", ()),
    ("include/sub/a.h", '#define H "a.h"\n#include "sub/takes_h.h"', ()),
    ("include/a.h", '# /* why */ include /* not */ "a.h"', ()),
    ("include/a.h", '#if __has_include(H)\n#include "a.h"\n#endif', ("-DH=<a.h>",)),
]
MARKED = codecs.BOM_UTF8 + b"#pragma once\r\nconst int VALUE = 4242;"


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Gives a function that writes the header of one of the ways, and gives code and options."""
    monkeypatch.setenv("CUDA_OXIDE_CACHE_DIR", str(tmp_path / "cache"))
    for folder in "include/sub", "other":
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "include/sub/goes_out.h").write_text('#include "../../other/a.h"')
    (tmp_path / "include/sub/takes_h.h").write_text("#include H")
    (tmp_path / "include/sub/goes_up.h").write_text('#include "../a.h"')
    (tmp_path / "include/link").symlink_to(".")

    def write(content, way=IN_FOLDERS[0]):
        file, code, options = way
        (tmp_path / file).write_bytes(content)
        code, *options = (each.replace("{}", str(tmp_path)) for each in (code, *options))
        return code + KERNEL, (f"-I{tmp_path}/include", *options)

    return write


@pytest.fixture
def nvrtc(monkeypatch):
    """Gives a function that compiles as a GPU's backend does, and gives the cubin, not loaded."""
    pytest.importorskip("cupy")
    monkeypatch.setenv("CUPY_CACHE_IN_MEMORY", "1")

    def compile_it(code, options):
        source = Source(code, (*headers.unmarked_folders(code, options), *options))
        return compile_source(source, "90", ["k"], wants_cubin=True).cubin

    return compile_it


def result(code, options):
    x = ox.zeros(1, np.int32)
    ox.RawKernel(code, "k", options=options)((1,), (1,), (x,))
    return x.to_host()[0]


@pytest.mark.parametrize("way", IN_FOLDERS + BY_PATH)
def test_an_edit_changes_the_digest_however_the_header_is_named(project, way):
    first, second, third = (headers.digest(*project(each, way)) for each in (b"1", b"2", b"1"))
    assert first == third != second


@pytest.mark.parametrize("way", BY_MACRO)
def test_no_cache_sees_the_same_text_twice_if_a_macro_names_a_header(project, way):
    first, second = (headers.stamp(*project(b"1", way)) for _ in range(2))
    assert first != second and not headers.may_cache(first)


def test_headers_that_include_each_other_by_ever_longer_paths_are_read_once(project):
    assert headers.digest(*project(b'#include "link/a.h"\n#include "sub/../a.h"'))


def test_a_kernel_follows_a_header_that_a_macro_names_and_stores_nothing(project, tmp_path):
    result(*project(b"#define VALUE 40"))  # The simulator stores its own library.
    stored = set(tmp_path.glob("cache/*"))
    for value in 41, 42:
        assert result(*project(b"#define VALUE %d" % value, BY_MACRO[0])) == value
    assert set(tmp_path.glob("cache/*")) == stored


@pytest.mark.parametrize("backend", ["nvrtc", "nvcc"])
def test_a_second_compile_follows_such_a_header_and_stores_nothing(project, tmp_path, backend):
    pytest.importorskip("cupy")
    if backend == "nvcc" and not shutil.which("nvcc"):
        pytest.skip("needs nvcc")
    for name in "int", "float":
        code, options = project(f"#define VALUE 1\n#define T {name}".encode(), BY_MACRO[0])
        source = Source(code + "__global__ void typed(T) {}", options, backend)
        assert str(probe_apart(source, "typed", "90")[1][0]) == name
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize("way", IN_FOLDERS)
def test_nvrtc_takes_a_header_with_a_byte_order_mark_from_a_folder(project, nvrtc, way):
    assert (4242).to_bytes(4, "little") in nvrtc(*project(MARKED, way))


@pytest.mark.parametrize("start", [b"", codecs.BOM_UTF8, b"// caf\xe9\r\n"])
def test_a_kernel_runs_with_a_header_as_windows_saves_it(project, start):
    for value in 41, 42:
        assert result(*project(start + b"#define VALUE \\\r\n %d\r\n" % value)) == value


def test_a_message_names_the_users_header_and_not_its_copy(project, nvrtc, tmp_path):
    with pytest.raises(ox.CompileError, match=rf"\n{tmp_path}/include/a.h\(2\): "):
        nvrtc(*project(codecs.BOM_UTF8 + b"\r\n#error stop"))


@pytest.mark.parametrize(
    "content, way, cause",
    [
        ("#define VALUE 1\r\n".encode("utf-16"), IN_FOLDERS[0], "is saved as UTF-16"),
        *((MARKED, way, "starts with a byte-order mark") for way in (*BY_PATH, BY_MACRO[0])),
        (b"// old\r#define VALUE 1\r", IN_FOLDERS[0], "ends a line with a lone carriage return"),
    ],
)
def test_a_header_that_nvrtc_cannot_read_is_refused_by_name(project, nvrtc, content, way, cause):
    for compile_it in result, nvrtc:
        with pytest.raises(ox.CompileError, match=rf"/a\.h {cause}"):
            compile_it(*project(content, way))


def test_a_message_that_quotes_latin_1_names_the_header(project, nvrtc):
    with pytest.raises(ox.CompileError, match=r"a\.h\(1\): .*caf\\xe9"):
        nvrtc(*project(b"#error caf\xe9"))


@pytest.mark.parametrize("directive", ['#include "a.h"\n', "#include a/", "#include <"])
def test_too_many_includes_are_refused(project, directive):
    many = directive * (headers.MOST_INCLUDES + 1)
    for code, options in (many, ()), project(many.encode()):
        with pytest.raises(ox.CompileError, match="#include 4097 times, and the limit is 4096"):
            result(code, options)


def test_source_past_the_limit_is_refused_as_text_as_a_file_and_as_a_header(project, tmp_path):
    code, options = project(b"")
    os.truncate(tmp_path / "include/a.h", 1 << 40)
    for attempt in (
        lambda: result(" " * (text.LARGEST_SOURCE + 1), ()),
        lambda: ox.RawModule(path=tmp_path / "include/a.h"),
        lambda: result(code, options),
    ):
        with pytest.raises(ox.CompileError, match="over the limit of 64 MiB"):
            attempt()
