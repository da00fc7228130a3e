"""KILN_PROFILE, and NVTX's ranges, in a program that knows of neither."""

import json
import unittest
from pathlib import Path

from staging import Stage
from support import BUILD

TOOLKIT = Path("/usr/local/cuda")
# A profiler, as NVTX's own headers describe one.
PROFILER = r"""
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
static int push(const char* name) { return printf("push %s\n", name); }
static int pop(void) { return puts("pop"); }
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get) {
  const NvtxExportTableCallbacks* callbacks = get(NVTX_ETID_CALLBACKS);
  NvtxFunctionTable table;
  unsigned size;
  callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size);
  *table[NVTX_CBID_CORE_RangePushA] = (NvtxFunctionPointer)push;
  *table[NVTX_CBID_CORE_RangePop] = (NvtxFunctionPointer)pop;
  return 1;
}
"""


class WholeProgram(Stage):
    def test_it_prints_a_table_and_writes_a_trace(self):
        self.list_pocl()
        for backend in ("cpu", "opencl"):
            shown = self.user(backend, "sum", KILN_PROFILE=str(self.folder / "é {pid}.json"))
            (trace,) = self.folder.glob("é [0-9]*.json")
            self.assert_names(shown, "sum: 5000", "roofline", "af_sum_all", trace)
            kernels = [
                each for each in json.loads(trace.read_text()) if each.get("cat") == "kernel"
            ]
            self.assertTrue(kernels)
            self.assertTrue(all(each["dur"] > 0 for each in kernels), kernels)
            trace.unlink()

    def test_a_path_that_is_no_good_is_refused_at_the_start(self):
        shown = self.user("sum", KILN_PROFILE="/no/such/folder/trace.json")
        self.assert_names(shown, "KILN_PROFILE is '/no/such/folder/trace.json'")
        self.assertNotIn("5000", shown)

    @unittest.skipUnless((TOOLKIT / "lib64/libnvtx3interop.so.1").exists(), "NVTX is not installed")
    def test_a_profiler_gets_a_range_for_each_activity(self):
        profiler = self.library("libprofiler.so", PROFILER, f"-I{TOOLKIT}/include")
        settings = {"NVTX_INJECTION64_PATH": str(profiler), "CUDA_HOME": str(TOOLKIT)}
        trace = str(self.folder / "trace.json")
        shown = self.program(
            BUILD / "bin/user", "cpu", "sum", KILN_PROFILE=trace, **settings
        ).stdout
        self.assertRegex(shown, r"push kernel \w+ af_sum_all\npop")
        self.assertEqual(shown.count("push "), shown.count("pop\n"))
