"""What to pass for each parameter: values that may suit it, and values that are wrong."""

import ctypes as c
import math
import re
from collections.abc import Callable
from dataclasses import dataclass

from .scene import LIBRARY, RELEASES, TYPES, Scene, longs
from .signatures import ENUMS, FUNCTIONS

HANDLES = [kind for kind in RELEASES if "*" not in kind] + ["kiln_kernel"]
NUMBERS = {
    "int": c.c_int,
    "unsigned": c.c_uint,
    "dim_t": c.c_longlong,
    "long long": c.c_longlong,
    "unsigned long long": c.c_ulonglong,
    "size_t": c.c_size_t,
    "bool": c.c_bool,
    "float": c.c_float,
    "double": c.c_double,
}
SHAPES = [(8, 8), (8,), (3, 3), (48, 48), (8, 8, 3), (1,), (8, 2), (8, 3)]
ODD_SHAPES = [(0,), (0, 8), (8, 0), (1, 8), (1, 1, 8), (1, 1, 1, 8), (8, 8, 2, 2)]
USUAL_ARRAYS = [
    *[("f32", *shape) for shape in SHAPES],
    *[(name, 8) for name in ("s32", "u32", "c32")],
    *[(name, 8, 8) for name in ("b8", "c32", "u8", "sparse")],
    ("u32", 1),
]
ODD_ARRAYS = [*[("f32", *shape) for shape in ODD_SHAPES], ("lazy", 8, 8)]
# Only the caller can know how long its lists are, and many turns rightly take long.
TRUSTED = re.compile(
    r"n_arrays|count|iter|iterations|af_eval_multiple.num|af_create_sparse_array_from_ptr.n\w+|af_create_strided_array.offset|kiln_decode_image.bytes"
)


class Seq(c.Structure):
    _fields_ = (("begin", c.c_double), ("end", c.c_double), ("step", c.c_double))


class Index(c.Structure):
    _fields_ = (("seq", Seq), ("is_seq", c.c_bool), ("is_batch", c.c_bool))


class Arrays(c.Structure):
    _fields_ = (("items", c.POINTER(c.c_void_p)), ("count", c.c_uint))


@dataclass
class Choice:
    label: str
    make: Callable[[Scene], object]
    is_wrong: bool = False  # Whatever the other arguments are.


def fixed(value, label=None, is_wrong=False):
    return Choice(label or str(getattr(value, "value", value)), lambda _: value, is_wrong)


def array(spec):
    return Choice(f"{spec[0]}{list(spec[1:])}", lambda scene: scene.array(*spec))


def seqs(kind, *fields):
    seq = Seq(*fields)
    return fixed(
        (Seq * 8)(*[seq] * 8) if "seq" in kind else (Index * 8)(*[Index(seq, True)] * 8),
        str(fields),
    )


def is_output(parameter):
    return (
        "*" in parameter.type
        and "const" not in parameter.type
        and parameter.type != "af_index_t*"
        and parameter.name != "arrays"
        and (parameter.type != "void*" or parameter.name != "ptr")
    )


def usual_pointers(parameter):
    kind = parameter.type
    if parameter.function == "af_device_array" and kind == "void*":
        return [
            Choice(
                "memory", lambda scene: scene.made("", "af_alloc_device_v2", c.c_longlong(1 << 16))
            )
        ]
    if is_output(parameter):
        return [
            Choice(f"out {byte}", lambda scene, byte=byte: scene.output(kind[:-1], byte))
            for byte in (0xA5, 0)
        ]
    if parameter.name == "ptr":
        makers = (
            ["af_alloc_host"]
            if "host" in parameter.function
            else ["af_alloc_device_v2", "af_alloc_pinned"]
        )
        return [
            Choice(maker, lambda scene, maker=maker: scene.made("", maker, c.c_longlong(64)))
            for maker in makers
        ]
    if "af_array" in kind:
        return [Choice("arrays", lambda scene: (c.c_void_p * 16)(*[scene.handle("af_array")] * 16))]
    if kind == "af_index_t*":
        return [
            Choice(
                "indexers",
                lambda scene: scene.made(
                    kind if "release" not in parameter.function else "", "af_create_indexers"
                ),
            )
        ]
    if "af_seq" in kind or "af_index_t" in kind:
        return [seqs(kind, 0, 0, 1), seqs(kind, 1, 1, 0)]
    if "dim_t" in kind:
        return [
            fixed(longs(*dims), str(dims))
            for dims in ([1, 1, 1, 1], [8, 8, 1, 1], [1, 8, 64, 64], [64, 1, 1, 1])
        ]
    if "char" in kind:
        return [
            fixed(text) for text in (b"saved.af", b"saved.png", b"saved.npy", b"saved.mtx", b"%g")
        ]
    if "kiln_range" in kind:
        return [fixed(longs(1, 1, 1), "one item")]
    return [fixed(c.create_string_buffer(1 << 20), "zeros")]


def picture_in_memory(scene):
    memory = c.c_void_p()
    assert LIBRARY.af_save_image_memory(c.byref(memory), scene.handle("af_array"), 13) == 0
    return memory


def engine_in_place(scene):
    return c.pointer(scene.handle("af_random_engine"))


ONE_PATCH = {"in": array(("f32", 1)), **dict.fromkeys(["px", "py"], fixed(c.c_longlong(0)))}
# For calls that chance would not find.
HINTS = {
    "af_wrap": ONE_PATCH,
    "af_wrap_v2": ONE_PATCH,
    "af_solve_lu": {"a": array(("f32", 1)), "piv": array(("ones", 1)), "b": array(("f32", 1))},
    "af_create_sparse_array": {
        "values": array(("f32", 8)),
        **dict.fromkeys(["rowIdx", "colIdx"], array(("s32", 8))),
    },
    "af_load_image_memory": {"ptr": Choice("picture", picture_in_memory)},
    "kiln_decode_image": {"data": fixed(b"P5 1 1 255 x"), "bytes": fixed(c.c_size_t(12))},
    "kiln_load_key": {"filename": fixed(b"saved.npz"), "key": fixed(b"x")},
    "kiln_einsum": {"subscripts": fixed(b"i...,i..."), "n_arrays": fixed(c.c_uint(2))},
    "kiln_create_arrays": {"count": fixed(c.c_uint(2))},
    "kiln_release_arrays": {"list": fixed(Arrays(), "no arrays")},
    "kiln_list_keys": {"filename": fixed(b"saved.npz")},
    "kiln_load_safetensors": {"filename": fixed(b"saved.safetensors")},
    "kiln_save_safetensors": {
        "filename": fixed(b"saved.safetensors"),
        "in": Choice("one array", Scene.safetensors),
    },
    "af_delete_image_memory": {"ptr": Choice("picture", picture_in_memory)},
    "af_random_engine_set_type": {"engine": Choice("engine", engine_in_place)},
    "af_random_engine_set_seed": {"engine": Choice("engine", engine_in_place)},
}


def usual(parameter):
    kind = parameter.type
    if hint := HINTS.get(parameter.function, {}).get(parameter.name):
        return [hint]
    # Kiln would take over device memory, and with nothing to read it looks at no pointer.
    if kind == "af_source":
        return [fixed(1)]
    if re.fullmatch(r".*ndims|bytes|nNZ", parameter.name) and kind in NUMBERS:
        return [fixed(NUMBERS[kind](value)) for value in (1, 2, 4)]
    if kind == "af_array":
        return [array(spec) for spec in USUAL_ARRAYS]
    if kind == "kiln_arrays":
        return [Choice("one array", lambda scene: Arrays(c.pointer(scene.handle("af_array")), 1))]
    if kind in HANDLES:
        return [Choice(kind, lambda scene: scene.handle(kind))]
    if kind in ENUMS:
        return [fixed(value) for value in ENUMS[kind]]
    if kind in NUMBERS:
        values = (
            [0.5, 1, 1.5, 0.01]
            if kind in ("float", "double")
            else [1, 0]
            if kind == "bool"
            else [1, 0, 2, 3, 8, 9]
        )
        return [fixed(NUMBERS[kind](value)) for value in values]
    return usual_pointers(parameter) if "*" in kind else [fixed(None)]


def odd_numbers(parameter):
    kind = NUMBERS[parameter.type]
    if parameter.type in ("float", "double"):
        return [fixed(kind(value)) for value in (0, -1, 1e30, -1e30, 1e-30, math.inf, math.nan)]
    values = [0, -1, 4, 5, 2**31 - 1, -(2**31), 2**32 + 1, 2**62, 2**63 - 1, -(2**63)]
    values = sorted({kind(value).value for value in values})
    if TRUSTED.fullmatch(parameter.name) or TRUSTED.fullmatch(
        f"{parameter.function}.{parameter.name}"
    ):
        values = [value for value in values if value < 9]
    return [fixed(kind(value)) for value in values]


def odd(parameter, given):
    """`given` is the choice that it replaces."""
    kind = parameter.type
    null = fixed(None, "null", is_wrong=True)
    if kind in HANDLES:
        stranger = "af_event" if kind != "af_event" else "af_array"
        choices = [
            null,
            fixed(c.c_void_p(0x1234), "made up", True),
            Choice(stranger, lambda scene: scene.handle(stranger), True),
        ]
        if kind in RELEASES:
            choices.append(Choice("released", lambda scene: scene.released(kind), True))
        if kind == "af_array":
            dims = [int(extent) for extent in re.findall(r"\d+", given.label.split("[")[1])]
            choices += [array(spec) for spec in ODD_ARRAYS + [(name, *dims) for name in TYPES]]
        return choices
    if kind in ENUMS:
        return [fixed(value, is_wrong=True) for value in (-7, 1 << 20)]
    if kind in NUMBERS:
        return odd_numbers(parameter)
    if "af_seq" in kind or kind == "const af_index_t*":
        return [null] + [
            seqs(kind, *fields)
            for fields in (
                (0, 1e30, 1),
                (-1e30, 0, 1),
                (0, math.nan, 1),
                (0, 5, 1e-30),
                (0, 5, math.nan),
                (5, 0, 1),
                (0, 5, 0),
                (0, 0, math.inf),
            )
        ]
    if kind == "const dim_t*":
        return [null] + [
            fixed(longs(*[value] * 4), f"all {value}", value < 0)
            for value in (-1, -(2**63), 0, 2**62, 2**63 - 1)
        ]
    return [null] if "*" in kind else []


def first_guess(function, random):
    """Arrays are often alike, since most functions want that."""
    like = array(random.choice(USUAL_ARRAYS[: random.choice([4, len(USUAL_ARRAYS)])]))
    return [
        like
        if parameter.type == "af_array" and random.random() < 0.7
        else random.choice(usual(parameter)[: random.choice([1, 2, 99])])
        for parameter in FUNCTIONS[function]
    ]
