"""Drivers, toolkits and GPUs that do not suit each other. The stubs are of CUDA 11, so that any
real toolkit on the machine is too new to take their place."""

from staging import Stage, installed, needs_no_driver
from support import BUILD, run


@needs_no_driver
class CudaStartup(Stage):
    def driver(self, **definitions):
        return self.library("libcuda.so.1", "cuda.c", **definitions)

    def nvrtc(self, name="libnvrtc.so.11.2", **definitions):
        return self.library(name, "nvrtc.c", **definitions)

    def loaded(self, **settings):
        """The kinds of code that the driver is offered for one kernel."""
        lines = self.user("cuda", "doubles", **settings).split("loading -arch=")
        return [line.splitlines()[0] for line in lines[1:]]

    def test_a_driver_older_than_cuda_11(self):
        self.library(
            "libcuda.so.1",
            "int cuInit(void) { return 0; }"
            "int cuDriverGetVersion(int* v) { *v = 10020; return 0; }",
        )
        self.assert_refused("cuda", "CUDA 10.2", "11.0 is needed", "update it")

    def test_an_older_minor_driver_gets_machine_code(self):
        self.driver(VERSION=11020)
        self.nvrtc()
        self.assertEqual(self.loaded(), ["sm_80 from 11080"])
        self.driver(VERSION=11020, CAPABILITY=89)
        self.assertEqual(self.loaded(), ["sm_86 from 11080"])

    def test_a_toolkit_of_a_newer_major_than_the_driver(self):
        self.driver()
        path = self.nvrtc("libnvrtc.so.12", VERSION=12040)
        self.assert_refused("cuda", path, "NVRTC 12.4", "only CUDA 11.8", "update the driver")

    def test_unknown_newer_toolkits_work(self):
        self.driver(VERSION=17020)
        self.nvrtc("libnvrtc.so.17", VERSION=17010)
        self.assertEqual(self.loaded(), ["sm_80 from 17010"])

    def test_a_gpu_newer_than_the_toolkit_gets_ptx(self):
        self.driver(CAPABILITY=990)
        self.nvrtc()
        self.assertEqual(self.loaded(), ["compute_86 from 11080"])
        self.assert_names(
            self.doctor(),
            "Staged GPU has compute capability 99.0",
            "knows up to 8.6",
            "PTX for 8.6",
        )
        self.driver(CAPABILITY=990, VERSION=11020)
        self.assert_refused("cuda", "99.0", "NVRTC 11.8 knows up to 8.6", "this one is for 11.2")

    def test_a_gpu_older_than_the_toolkit(self):
        self.driver(CAPABILITY=35)
        self.nvrtc()
        self.assert_refused("cuda", "compute capability 3.5", "use an older toolkit")

    def test_an_nvrtc_with_no_list_is_asked_by_compiling(self):
        self.driver(CAPABILITY=75)
        self.nvrtc("libnvrtc.so.11.0", VERSION=11000)
        self.assertEqual(self.loaded(), ["compute_70 from 11000"])

    def test_a_lowered_architecture(self):
        self.driver()
        self.nvrtc()
        self.assertEqual(self.loaded(KILN_CUDA_ARCH="75"), ["compute_70 from 11080"])

    def test_refused_code_leads_to_the_next_kind_and_the_next_compiler(self):
        self.driver(REFUSES="11080")
        self.nvrtc()
        self.assert_names(
            self.user("cuda", "sum"),
            "driver for CUDA 11.8 refuses PTX for 8.0 from NVRTC 11.8",
            "error 209",
        )
        self.nvrtc("libnvrtc.so.11.0", VERSION=11000)
        self.assertEqual(
            self.loaded(), ["sm_80 from 11080", "compute_80 from 11080", "compute_80 from 11000"]
        )

    def test_an_nvrtc_that_cannot_compile_is_found_out_at_the_start(self):
        self.driver()
        path = self.nvrtc(STATUS=7)
        (self.folder / "libnvrtc-builtins.so.11.8").touch()
        self.assert_refused(
            "cuda",
            path,
            "NVRTC 11.8",
            "libnvrtc-builtins.so.11.8",
            "is an empty file",
            "failed to open the builtins",
        )

    def test_real_builtins_win_over_a_false_file_ahead_of_them(self):
        if not installed("libnvrtc.so.13"):
            self.skipTest("there is no NVRTC 13")
        self.driver(VERSION=13990)
        for minor in range(10):
            (self.folder / f"libnvrtc-builtins.so.13.{minor}").touch()
        self.assertIn("loading \x7fELF", self.user("cuda", "sum"))

    def test_start_up_errors_have_names_and_remedies(self):
        cases = {
            34: ["STUB_LIBRARY", "off the search path"],
            803: ["DRIVER_MISMATCH", "Reboot"],
            100: ["NO_DEVICE", "--gpus", 'CUDA_VISIBLE_DEVICES is "7"'],
        }
        for status, words in cases.items():
            self.assert_refused("cuda", self.driver(INIT=status), *words, CUDA_VISIBLE_DEVICES="7")

    def test_toolkits_are_found_where_they_live(self):
        self.driver()
        places = {
            "CUDA_HOME": "targets/x86_64-linux/lib",
            "CONDA_PREFIX": "lib",
            "VIRTUAL_ENV": "lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib",
            "PYTHONPATH": "nvidia/cu13/lib",
        }
        for variable, place in places.items():
            path = self.nvrtc(folder=self.folder / f"[{variable}]" / place)
            self.assertIn(
                f"NVRTC: {path}, version 11.8",
                self.doctor(**{variable: str(self.folder / f"[{variable}]")}),
            )

    def test_copies_go_from_peer_to_peer_where_the_driver_allows(self):
        self.nvrtc()
        for are_peers in (0, 1):
            self.driver(GPUS=2, ARE_PEERS=are_peers)
            shown = self.user("cuda", "move")
            self.assertRegex(shown, r"(?m)^(move: )?1$")
            self.assertEqual(shown.count("28 bytes from GPU 0 to GPU 1"), are_peers)

    def test_cublas_comes_from_the_compilers_own_installation(self):
        self.driver()
        source = "".join(
            f"int cublas{name}(void) {{ return 0; }}"
            for name in ("Create_v2", "SetStream_v2", "GemmStridedBatchedEx")
        )
        self.library("libcublas.so.11", source)
        wheels = self.folder / "packages/nvidia"
        self.nvrtc(folder=wheels / "cuda_nvrtc/lib")
        own = self.library("libcublas.so.11", source, folder=wheels / "cublas/lib")
        self.assertIn(f"cuBLAS: {own}", self.doctor(PYTHONPATH=str(wheels.parent)))

    def test_with_only_cuda_10_the_default_is_opencl_on_the_gpu(self):
        self.driver()
        self.nvrtc("libnvrtc.so.10.2", VERSION=10020)
        self.list_pocl()
        self.library("libOpenCL.so.1", "opencl.c", REAL=installed("libOpenCL.so.1"), AS_GPU=1)
        result = self.program(BUILD / "bin/user", "backend", "thread", "sum")
        self.assertEqual(result.stdout, "backend: 4\nthread: 4\nsum: 5000\n")
        self.assertRegex(
            result.stderr, r"\Akiln: using the OpenCL .*NVRTC 10.2.*Install CUDA 11.8.*\n\Z"
        )
        self.assertIn(":501)", self.user("sum", KILN_STRICT="1"))

    def test_require_sets_the_exit_status(self):
        self.driver()
        self.nvrtc()
        self.assertIn("a test kernel gave 0", self.doctor("--require", "cpu"))
        result = run(BUILD / "bin/kiln", "doctor", "--require", "CUDA", **self.environment)
        self.assertEqual(
            (result.returncode, result.stderr.splitlines()[-1]),
            (1, "kiln: cuda is required, and does not work"),
        )
