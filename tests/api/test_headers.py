"""Each public header by itself, as programs written for ArrayFire's headers include it."""

import os
import shutil
import tempfile
import unittest
from pathlib import Path

from support import BUILD, FLAGS, ROOT, run

INCLUDE = ROOT / "include"
NVCC = shutil.which("nvcc")

# What programs get through each header, in both languages and then in C++ alone.
# All but those in BARE also give af/defines.h.
GIVES = {
    "af/array.h": (
        "af/device.h af/exception.h af/index.h af/seq.h af/util.h",
        "af/dim4.hpp af/traits.hpp initializer_list",
    ),
    "af/complex.h": ("", "istream ostream"),
    "af/cuda.h": ("af/exception.h", ""),
    "af/data.h": ("", "af/dim4.hpp af/traits.hpp"),
    "af/defines.h": ("af/compilers.h af/version.h stdlib.h", ""),
    "af/dim4.hpp": ("", "af/seq.h istream ostream vector"),
    "af/exception.h": ("", "ostream"),
    "af/gfor.h": ("af/seq.h", ""),
    "af/graphics.h": ("af/array.h", ""),
    "af/image.h": ("af/features.h", ""),
    "af/index.h": ("af/seq.h", ""),
    "af/internal.h": ("", "af/dim4.hpp"),
    "af/lapack.h": ("af/array.h", ""),
    "af/macros.h": ("stdio.h", ""),
    "af/memory.h": ("af/event.h stddef.h", ""),
    "af/oneapi.h": ("af/array.h af/device.h af/exception.h stdio.h", "af/dim4.hpp"),
    "af/opencl.h": ("CL/cl.h af/array.h af/device.h af/exception.h stdio.h", "af/dim4.hpp"),
    "af/timing.h": ("", "sys/time.h"),
    "af/traits.hpp": ("", "af/complex.h af/half.h complex"),
    "af/vision.h": ("af/features.h", ""),
}
BARE = {"af/compilers.h", "af/dim4.hpp", "af/half.h", "af/traits.hpp", "af/version.h"}
TOOLKIT = ("cuda.h", "cuda_runtime.h", "cublas_v2.h")

MATH_MODE = """
af_err use(cudaStream_t* stream) {
  afcu_get_stream(stream, 0);
  return afcu_cublasSetMathMode(CUBLAS_TENSOR_OP_MATH);
}
"""

HALF_PROGRAM = r"""
#include <af/cuda.h>
#include <arrayfire.h>
#include <cuda_fp16.h>

#include <cstdio>

void show(__half value) { std::printf("%g ", __half2float(value)); }

int main() {
  const __half values[] = {__float2half(1), __float2half(2), __float2half(6), __float2half(7)};
  af::array a(2, 2, values);
  for (const af::array& each : {af::array(4, values), af::array(1, 1, 4, values), a,
                                af::array(1, 1, 1, 4, values), af::array(af::dim4(4), values)})
    show(af::mean<__half>(each));
  show(af::mean<__half>(a, af::array(af::dim4(2, 2), {0.F, 1.F, 0.F, 1.F})));
  show(af::var<__half>(a, AF_VARIANCE_POPULATION));
  a.write(values + 3, sizeof(__half));
  show(a.scalar<__half>());
  show(a(2).scalar<__half>());
  for (__half* copy : {a.host<__half>(), a.col(1).host<__half>()}) {
    show(copy[1]);
    af::freeHost(copy);
  }
  show(af::array(4, a.device<__half>(), afDevice)(1).scalar<__half>());
  show(af::array(2, a.col(1).device<__half>(), afDevice).scalar<__half>());
  a.unlock();
}
"""


class Headers(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def files_read(self, source, standard, *flags):
        """Checks the source, and gives a test of whether that read a header."""
        compiler, name = ("CXX", "main.cpp") if "++" in standard else ("CC", "main.c")
        (self.folder / name).write_text(source)
        checks = [f"-std={standard}", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-H"]
        result = run(os.environ[compiler], *checks, f"-I{INCLUDE}", *flags, self.folder / name)
        lines = result.stderr.splitlines()
        self.assertEqual(result.returncode, 0, [line for line in lines if "error" in line])
        return lambda header: any(line.endswith(f"/{header}") for line in lines)

    def test_each_stands_alone_and_gives_what_arrayfires_gives(self):
        headers = [path.relative_to(INCLUDE).as_posix() for path in INCLUDE.glob("*/*.h*")]
        headers.remove("kiln/mpi.h")  # test_mpi.py has it.
        self.assertLessEqual(set(GIVES), set(headers))
        for header in [*sorted(headers), "arrayfire.h"]:
            both, cpp = GIVES.get(header, ("", ""))
            both += "" if header in BARE else " af/defines.h"
            is_modern = "It needs C++17" in (INCLUDE / header).read_text()
            for standard in ["c++17"] if is_modern else ["c99", "c++11"]:
                with self.subTest(header=header, standard=standard):
                    has = self.files_read(f"#include <{header}>\n", standard)
                    wanted = both.split() + (cpp.split() if "++" in standard else [])
                    self.assertEqual([name for name in wanted if not has(name)], [])
                    self.assertFalse(has("cuda_runtime.h") or has("cublas_v2.h"))

    def test_a_switch_need_not_handle_kilns_own_types(self):
        names = "f32 c32 f64 c64 b8 s32 u32 u8 s64 u64 s16 u16 f16 s8"
        cases = "".join(f"case {name}: " for name in names.split())
        body = f"switch (type) {{ {cases}return 1; }} return type == KILN_BF16;"
        for standard in ("c99", "c++11"):
            source = f"#include <kiln/types.h>\nint is_known(af_dtype type) {{ {body} }}\n"
            self.files_read(source, standard, "-Werror=switch")

    def test_cudas_types_can_come_from_kiln(self):
        for standard in ("c99", "c++11"):
            self.files_read("#include <af/cuda.h>" + MATH_MODE, standard, "-DAF_DEFINE_CUDA_TYPES")

    @unittest.skipUnless(NVCC, "it needs the CUDA toolkit")
    def test_the_toolkits_headers_may_come_before_or_after(self):
        flags = ["-isystem", Path(NVCC).resolve().parents[1] / "include"]
        if not (flags[1] / "cublas_v2.h").exists():
            self.skipTest("the toolkit's headers are not beside nvcc")
        toolkit = "".join(f"#include <{name}>\n" for name in TOOLKIT)
        self.files_read(toolkit + "#include <af/cuda.h>" + MATH_MODE, "c++17", *flags)
        self.files_read("#include <af/cuda.h>\n" + toolkit, "c++17", *flags)

    @unittest.skipIf(not NVCC or FLAGS, "it needs nvcc, and no sanitizer")
    def test_arrays_take_and_give_cudas_half(self):
        source, program = self.folder / "half.cu", self.folder / "half"
        source.write_text(HALF_PROGRAM + MATH_MODE)
        paths = [f"-I{INCLUDE}", f"-L{BUILD}/lib", "-Xlinker", f"-rpath={BUILD}/lib"]
        built = run(NVCC, source, *paths, "-lafcuda", "-o", program)
        self.assertEqual(built.returncode, 0, built.stderr)
        result = run(program)
        self.assertEqual(result.stdout, "4 4 4 4 4 4.5 6.5 7 6 2 7 2 6 ", result.stderr)
