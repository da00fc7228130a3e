"""The objects that one call is given. They are made afresh, since it may change them."""

import ctypes as c
import math
import os

import numpy as np

LIBRARY = c.CDLL(os.environ["KILN_BUILD"] + "/lib/libaf.so")
TYPES = dict(
    zip(
        [
            "f32",
            "c32",
            "f64",
            "c64",
            "b8",
            "s32",
            "u32",
            "u8",
            "s64",
            "u64",
            "s16",
            "u16",
            "f16",
            "s8",
        ],
        ["f4", "c8", "f8", "c16", "?", "i4", "u4", "u1", "i8", "u8", "i2", "u2", "f2", "i1"],
        strict=True,
    )
)
RELEASES = {
    "af_array": "af_release_array",
    "af_event": "af_delete_event",
    "af_features": "af_release_features",
    "af_memory_manager": "af_release_memory_manager",
    "af_random_engine": "af_release_random_engine",
    "af_window": "af_destroy_window",
    "kiln_profile": "kiln_release_profile",
    "kiln_stream": "kiln_release_stream",
    "char*": "af_free_host",
    "af_index_t*": "af_release_indexers",
}
ROOM = 1 << 16


def longs(*values):
    return (c.c_longlong * 8)(*values)


class Safetensors(c.Structure):
    _fields_ = (
        ("count", c.c_size_t),
        ("keys", c.POINTER(c.c_char_p)),
        ("arrays", c.POINTER(c.c_void_p)),
        ("metadata", c.c_size_t * 3),
    )


class Scene:
    def __init__(self):
        self.owned = []
        self.outputs = []

    def close(self):
        for kind, handle in self.owned:
            getattr(LIBRARY, RELEASES[kind])(handle)

    def made(self, kind, function, *arguments):
        handle = c.c_void_p()
        assert getattr(LIBRARY, function)(c.byref(handle), *arguments) == 0, function
        if kind in RELEASES:
            self.owned.append((kind, handle))
        return handle

    def array(self, name, *dims):
        """Small whole numbers, whose square matrices are positive definite."""
        if name == "sparse":
            return self.made(
                "af_array", "af_create_sparse_array_from_dense", self.array("f32", *dims), 1
            )
        if name == "ones":
            return self.made("af_array", "af_constant", c.c_double(1), len(dims), longs(*dims), 5)
        if name == "lazy":
            return self.made("af_array", "af_flip", self.array("f32", *dims), 0)
        count = math.prod(dims)
        if count == 0:
            return self.made("af_array", "af_create_handle", len(dims), longs(*dims), 0)
        values = (
            np.arange(count) * 7 % 11 % 2
            if len(dims) < 2 or dims[0] != dims[1] or len(dims) > 2
            else 9 * np.eye(dims[0]) + 1
        )
        data = values.astype(TYPES[name]).tobytes()
        return self.made(
            "af_array", "af_create_array", data, len(dims), longs(*dims), list(TYPES).index(name)
        )

    def handle(self, kind):
        if kind == "af_array":
            return self.array("f32", 8, 8)
        if kind == "kiln_kernel":
            # It gives the f32 that it takes.
            instructions = (c.c_int * 16)(1, 0, -1, -1, -1, -1, 0, 0, 127, 0, 0, -1, -1, -1, 0, 0)
            return self.made(kind, "kiln_create_kernel", b"same", instructions, 2)
        maker = {
            "af_event": ["af_create_event"],
            "af_features": ["af_create_features", c.c_longlong(3)],
            "af_memory_manager": ["af_create_memory_manager"],
            "af_random_engine": ["af_create_random_engine", 100, c.c_longlong(1)],
            "af_window": ["af_create_window", 64, 64, b"title"],
            "kiln_profile": ["kiln_start_profile"],
            "kiln_stream": ["kiln_create_stream", None],
        }
        return self.made(kind, *maker[kind])

    def safetensors(self):
        key, array = c.c_char_p(b"x"), self.handle("af_array")
        return c.pointer(Safetensors(1, c.pointer(key), c.pointer(array)))

    def released(self, kind):
        handle = self.handle(kind)
        self.owned.pop()
        getattr(LIBRARY, RELEASES[kind])(handle)
        return handle

    def output(self, kind, byte):
        before = bytes([byte]) * ROOM
        buffer = c.create_string_buffer(before, ROOM)
        self.outputs.append((kind, buffer, before))
        return buffer

    def outputs_changed(self):
        return any(buffer.raw != before for _, buffer, before in self.outputs)

    def take_outputs(self):
        """Those that are handles, which it now owns."""
        for kind, buffer, before in self.outputs:
            if kind in RELEASES and buffer.raw[:8] != before[:8]:
                self.owned.append((kind, c.c_void_p.from_buffer_copy(buffer)))
                yield self.owned[-1]
