"""NN convolution on a staged GPU: what cuDNN is asked, and what happens if it is no use."""

from staging import Stage, needs_no_driver

CUBLAS = ["Create_v2", "SetStream_v2", "SetMathMode", "GemmStridedBatchedEx"]
CUBLAS += [f"{letter}trsm_v2" for letter in "SCDZ"]


@needs_no_driver
class Cudnn(Stage):
    def convolve(self, **definitions: int) -> str:
        self.library("libcuda.so.1", "cuda.c")
        self.library("libnvrtc.so.11.2", "nvrtc.c")
        source = "".join(f"int cublas{name}(void) {{ return 0; }}" for name in CUBLAS)
        self.library("libcublas.so.11", source)
        self.path = self.library("libcudnn.so.8", "cudnn.c", **definitions)
        output: str = self.user("cuda", "layer")
        self.assertIn("3 results", output)
        return output

    def test_it_gets_the_dims_backwards_and_may_not_round(self) -> None:
        signal, weights, output = "tensor(2 3 20 10)", "filter(5 3 4 2)", "tensor(2 5 4 10)"
        how = "padding(0 1) stride(5 1) dilation(1 2)"
        self.assert_names(
            self.convolve(),
            f"math 3\nForward {signal} {weights} {how} gives {output}",
            f"math 3\nBackwardData {weights} {output} {how} gives {signal}",
            f"math 3\nBackwardFilter {signal} {output} {how} gives {weights}",
        )
        report = self.user("cuda", "layer", "diagnose")
        self.assertIn(f"cuDNN: {self.path}, version 8.9.7", report)

    def test_work_that_it_refuses_goes_to_kilns_kernels(self) -> None:
        self.assertNotIn("gives", self.convolve(MEASURING=9))

    def test_a_copy_for_another_toolkit_is_passed_over(self) -> None:
        self.assert_names(self.convolve(TOOLKIT=12020), "slower", self.path, "for CUDA 12")

    def test_a_copy_that_lacks_a_part_aborts_only_its_trial(self) -> None:
        self.assert_names(self.convolve(LACKS_A_PART=1), "slower", self.path, "SIGABRT")
