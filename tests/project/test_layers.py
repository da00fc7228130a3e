import re
import unittest

from support import ROOT

# Each layer may include those before it. The last two see only the public headers.
LAYERS = ["base", "ir", "device", "graph", "ops", "api/c"]
PUBLIC_ONLY = ["api/cpp", "cli"]


def includes_of(layer):
    for path in sorted((ROOT / "src" / layer).rglob("*.*")):
        for header in re.findall(r'#include "(.+)"', path.read_text()):
            yield path, header


class Layers(unittest.TestCase):
    def test_a_layer_includes_only_those_below(self):
        for depth, layer in enumerate(LAYERS):
            allowed = LAYERS[: depth + 1] + (["af", "kiln", "api/thin"] if layer == "api/c" else [])
            for path, header in includes_of(layer):
                self.assertTrue(header.startswith(tuple(f"{a}/" for a in allowed)), (path, header))

    def test_front_ends_use_only_the_public_headers(self):
        for layer in PUBLIC_ONLY:
            for path, header in includes_of(layer):
                self.assertTrue(header.startswith(f"{layer}/"), (path, header))

    def test_nothing_above_the_devices_names_one(self):
        for layer in ("graph", "ops", "api/c"):
            for path, header in includes_of(layer):
                self.assertNotRegex(header, r"device/\w+/", path)
