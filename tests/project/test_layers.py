import re
import unittest

from support import ROOT

# Each layer may include those before it.
LAYERS = [
    "base", "platform", "loader", "ir", "runtime", "backends", "graph", "compiler", "exec",
    "kernels", "ops", "transforms", "io", "plot", "profile", "api/c",
]  # fmt: skip
PUBLIC_HEADERS = ["af", "kiln"]
PUBLIC_ONLY = ["src/api/cpp", "src/cli"]
BINDINGS = ["bindings/python/native", "bindings/java/src/main/cpp"]


def sources_of(folder):
    paths = sorted((ROOT / folder).rglob("*.*"))
    assert paths, folder
    return [(path, path.read_text()) for path in paths]


def includes_of(folder):
    for path, source in sources_of(folder):
        for header in re.findall(r'#include "(.+)"', source):
            if "/" in header or not (path.parent / header).exists():
                yield path, header


def folders_from(layer):
    return [f"src/{each}" for each in LAYERS[LAYERS.index(layer) :]]


class Layers(unittest.TestCase):
    def assert_includes_only(self, folder, allowed):
        for path, header in includes_of(folder):
            self.assertTrue(header.startswith(tuple(f"{a}/" for a in allowed)), (path, header))

    def test_every_folder_has_its_place(self):
        folders = {path.name for path in (ROOT / "src").iterdir() if path.is_dir()}
        self.assertEqual(folders, {layer.split("/")[0] for layer in LAYERS} | {"cli", "trial"})

    def test_a_layer_includes_only_those_before_it(self):
        for depth, layer in enumerate(LAYERS):
            public = {"api/c": [*PUBLIC_HEADERS, "api/thin"], "kernels": PUBLIC_HEADERS}
            self.assert_includes_only(f"src/{layer}", LAYERS[: depth + 1] + public.get(layer, []))

    def test_the_cpp_api_and_the_command_use_only_the_public_headers(self):
        for folder in PUBLIC_ONLY:
            self.assert_includes_only(folder, [folder.removeprefix("src/")])

    def test_bindings_leave_the_compiler_and_its_kernels_to_the_engine(self):
        """They may reach a GPU's back end, for the streams and platforms that their APIs show."""
        allowed = set(LAYERS + PUBLIC_HEADERS) - {"compiler"}
        for folder in BINDINGS:
            self.assert_includes_only(folder, allowed)
            for path, header in includes_of(folder):
                self.assertNotRegex(header, "exec/launch|backends/cpu/", path)

    def test_nothing_after_the_back_ends_includes_one(self):
        for folder in folders_from("graph"):
            for path, header in includes_of(folder):
                self.assertNotRegex(header, r"backends/\w+/", path)

    def test_only_front_ends_name_a_back_end(self):
        for folder in folders_from("graph")[:-1]:
            for path, source in sources_of(folder):
                self.assertNotIn("Backend::", source, path)
