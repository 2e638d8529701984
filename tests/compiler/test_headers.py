"""Headers as users really write and save them: found for the digest, and readable by NVRTC."""

import codecs
import io

import numpy as np
import pytest

import cuda_oxide_py as ox
from cuda_oxide_py.compiler import headers
from cuda_oxide_py.compiler.header_copies import with_clean_headers

MACROS = """
#define QUOTED(x) #x
#define QUOTE(x) QUOTED(x)
#define JOINED(a, b) a##b
#define JOIN(a, b) JOINED(a, b)
"""
KERNEL = '\nextern "C" __global__ void k(int* x) { *x = VALUE; }'

# The file that is meant, the code, and options besides -I{}/include. `{}` is the test's folder.
WAYS = [
    ("include/a.h", '#define H "a.h"\n#include H', ()),
    ("include/a.h", "#include H", ("-DH=<a.h>",)),
    ("include/a b.h", "#include H", ("-D", 'H="a b.h"')),
    ("include/sub/a.h", MACROS + "#include QUOTE(FOLDER/NAME.h)", ("-DFOLDER=sub", "-DNAME=a")),
    ("include/sm_900.h", MACROS + "#include QUOTE(JOIN(sm_, __CUDA_ARCH__).h)", ()),
    ("include/a.h", MACROS + '#define H_2 "a.h"\n#include JOIN(H_, N)', ("-DN=2",)),
    ("include/a.h", '#include "names.h"\n#include FROM_NAMES', ()),
    ("include/sub/a.h", '#define H "a.h"\n#include "sub/takes_h.h"', ()),
    ("other/a.h", '#define H "../other/a.h"\n#include H', ()),
    ("other/a.h", '#define H "{}/other/a.h"\n#include H', ()),
    ("other/a.h", "#include H", ('-DH="{}/other/a.h"',)),
    ("other/a.h", '#include "{}/other/a.h"', ()),
    ("other/a.h", "", ("--pre-include={}/other/a.h",)),
    ("include/a.h", "", ("-include", "a.h", "-std=c++14")),
    ("include/a.h", '#  include \\\r\n "a.h"', ()),
    ("include/a.h", '# /* why */ include /* not */ "a.h"', ()),
    ("include/a.h", '#include "sub/goes_up.h"\n#include <a.h>\n#include <link/a.h>', ()),
]


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Gives a function that writes the header of one of the ways, and gives code and options."""
    monkeypatch.setenv("CUDA_OXIDE_CACHE_DIR", str(tmp_path / "cache"))
    for folder in "include/sub", "other":
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "include/names.h").write_text('#define FROM_NAMES "a.h"')
    (tmp_path / "include/sub/takes_h.h").write_text("#include H")
    (tmp_path / "include/sub/goes_up.h").write_text('#include "../a.h"')
    (tmp_path / "include/link").symlink_to(".")

    def write(content, way=WAYS[0]):
        file, code, options = way
        (tmp_path / file).write_bytes(content)
        code, *options = (each.replace("{}", str(tmp_path)) for each in (code, *options))
        return code + KERNEL, (f"-I{tmp_path}/include", *options)

    return write


def nvrtc(code, options):
    """The PTX, or "" if there is none, and the log, which is decoded as strictly as CuPy does."""
    api = pytest.importorskip("cuda.bindings.nvrtc")
    code, options = with_clean_headers(code, options)
    _, program = api.nvrtcCreateProgram(code.encode(), b"/nowhere/kernel.cu", 0, [], [])
    flags = [option.encode() for option in ("-arch=compute_90", *options)]
    (failed,) = api.nvrtcCompileProgram(program, len(flags), flags)
    log = bytearray(api.nvrtcGetProgramLogSize(program)[1])
    api.nvrtcGetProgramLog(program, log)
    ptx = bytearray(0 if failed else api.nvrtcGetPTXSize(program)[1])
    if not failed:
        api.nvrtcGetPTX(program, ptx)
    return ptx.decode(), log.rstrip(b"\0").decode()


def result(code, options, log=None):
    kernel, x = ox.RawKernel(code, "k", options=options), ox.zeros(1, np.int32)
    kernel.compile(log)
    kernel((1,), (1,), (x,))
    return x.to_host()[0]


@pytest.mark.parametrize("way", WAYS)
def test_an_edit_changes_the_digest_however_the_header_is_included(project, way):
    first, second, third = (headers.digest(*project(text, way)) for text in (b"1", b"2", b"1"))
    assert first == third != second


def test_a_name_with_an_absolute_folder_from_one_macro_and_a_file_from_another_is_found(project):
    way = "other/a.h", MACROS + "#include QUOTE(FOLDER/NAME.h)", ("-DFOLDER={}/other", "-DNAME=a")
    assert headers.digest(*project(b"1", way)) != headers.digest(*project(b"2", way))


def test_a_file_that_no_macro_can_name_leaves_the_digest_alone(project, tmp_path):
    before = headers.digest(*project(b"", WAYS[3]))
    (tmp_path / "include/results.csv").write_text("1")
    assert headers.digest(*project(b"", WAYS[3])) == before


def test_headers_that_include_each_other_by_ever_longer_paths_are_read_once(project):
    assert headers.digest(*project(b'#include "link/a.h"\n#include "sub/../a.h"\n#include H'))


def test_a_kernel_follows_an_edit_to_a_header_that_a_macro_names(project):
    assert [result(*project(b"#define VALUE %d" % value)) for value in (41, 42)] == [41, 42]


@pytest.mark.parametrize("way", WAYS)
def test_nvrtc_takes_a_header_with_a_byte_order_mark_however_it_is_included(project, way):
    ptx, log = nvrtc(*project(codecs.BOM_UTF8 + b"#pragma once\r\nconst int VALUE = 4242;", way))
    assert "4242" in ptx and not log


def test_a_lone_carriage_return_ends_a_comment(project):
    ptx, _ = nvrtc(*project(b"#define VALUE 1\n#undef VALUE // old\r#define VALUE 4242\r"))
    assert "4242" in ptx


LATIN = b'#define VALUE (4242 + sizeof("\xe91") - 3 + (unsigned char)"\xe9"[0] - 0xE9)\n'


@pytest.mark.parametrize("directive", [b"warning", b"error"])
def test_a_message_about_latin_1_names_the_users_file_and_line(project, tmp_path, directive):
    ptx, log = nvrtc(*project(LATIN + b"#" + directive + b" caf\xe9 // \xe0 la carte"))
    assert log.startswith(f"{tmp_path}/include/a.h(2): ") and "caf\\351" in log
    assert ("4242" in ptx) == (directive == b"warning")


def test_a_header_in_utf_16_is_refused_by_name(project):
    _, log = nvrtc(*project("#define VALUE 1".encode("utf-16")))
    assert "a.h(1)" in log and "saved as UTF-16" in log


def test_clean_headers_are_not_copied(project, tmp_path):
    code, options = project("// café\r\n#define VALUE 1\r\n".encode())
    assert with_clean_headers(code, options) == (code, options)
    assert not (tmp_path / "cache").exists()


def test_a_damaged_copy_or_a_cache_that_cannot_be_written_does_no_harm(project, tmp_path):
    code, options = project(codecs.BOM_UTF8 + b"#define VALUE 4242")
    with_clean_headers(code, options)
    [copy] = (tmp_path / "cache").rglob("a.h")
    copy.write_text("#define VALUE 1")
    assert "4242" in nvrtc(code, options)[0]
    (tmp_path / "cache").rename(tmp_path / "gone")
    (tmp_path / "cache").write_text("")
    assert "4242" in nvrtc(code, options)[0]


def test_a_kernel_runs_with_a_header_that_has_all_these_faults(project):
    log = io.StringIO()
    header = codecs.BOM_UTF8 + b"#warning careful // caf\xe9\r" + LATIN
    assert result(*project(header), log) == 4242
    log.getvalue().encode()  # It holds no lone surrogate, so it can be printed.
