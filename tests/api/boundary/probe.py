"""Tries the C functions that match a pattern, each in a new process, and prints what is amiss.

A seeded search finds calls that succeed. Then each argument in turn is replaced by odd and wrong
ones, and last several at once.
"""

import ctypes as c
import mmap
import os
import random
import re
import resource
import signal
import sys
from pathlib import Path

import numpy as np

from .arguments import first_guess, odd, usual
from .scene import LIBRARY, Scene
from .signatures import FUNCTIONS

SECONDS_FOR_A_CALL = 5
MIXED_CALLS = int(os.environ.get("KILN_TEST_PROGRAMS", "30"))
BUG_CODES = (998, 999)
# What may be null. Releasing nothing does nothing.
OPTIONAL = re.compile(
    r"(af|kiln)_(release|delete|destroy|free)_\w+ \w+|kiln_create_stream native|"
    r"af_memory_manager_(native_free ptr|set_payload payload)|"
    r"\w+ (imag|imagVal|det_imag|fault|options|vectors|working|.?title|.format)|"
    r"af_(device_mem_info|sparse_get_info) (?!in$)\w+|af_print_mem_info msg|af_qr_inplace tau|"
    r"af_get_kernel_cache_directory \w+|"
    r"(af_meanvar|kiln_bincount) weights|af_set_axes_limits_compute z"
)


class Heap(c.Structure):
    _fields_ = (("other", c.c_size_t * 7), ("used", c.c_size_t), ("rest", c.c_size_t * 2))


RUNTIME = c.CDLL(None)
RUNTIME.mallinfo2.restype = Heap
under_way = mmap.mmap(-1, 4096)


def last_error():
    message = c.c_char_p()
    LIBRARY.af_get_last_error(c.byref(message), None)
    text = (message.value or b"").decode(errors="replace")
    LIBRARY.af_free_host(message)
    return text


def complain(words):
    print(under_way[:].rstrip(b"\0").decode(), words, file=sys.stderr, flush=True)


def finish_results(scene):
    """Whatever is wrong with the arguments has been said by now, so small results must evaluate."""
    for kind, handle in scene.take_outputs():
        count = c.c_longlong()
        if kind != "af_array" or not handle:
            continue
        if LIBRARY.af_get_elements(c.byref(count), handle) or (
            count.value < 100_000 and LIBRARY.af_eval(handle) not in (0, 101)
        ):
            complain(f"gave a bad array: {last_error()}")


def succeeds(function, choices, counts_memory=False):
    label = ", ".join(
        f"{p.name}={choice.label}" for p, choice in zip(FUNCTIONS[function], choices, strict=True)
    )
    under_way[:] = f"{function}({label})".encode().ljust(len(under_way), b"\0")
    signal.alarm(SECONDS_FOR_A_CALL)
    scene = Scene()
    arguments = [choice.make(scene) for choice in choices]
    last_error()
    code = getattr(LIBRARY, function)(*arguments)
    if code == 0:
        finish_results(scene)
    else:
        message = last_error()
        if code in BUG_CODES or not message:
            complain(f"gave code {code}: {message}")
        if scene.outputs_changed():
            complain("failed, but changed an output")
        if counts_memory and leaks(lambda: getattr(LIBRARY, function)(*arguments)):
            complain("failed, and leaked")
    scene.close()
    return code == 0


def leaks(call):
    """Caches fill up, but a leak goes on."""
    for turns in (1, 8, 64):
        before = RUNTIME.mallinfo2().used
        for _ in range(turns):
            call()
        if RUNTIME.mallinfo2().used - before < 16 * turns:
            return False
    return True


def probe(function):
    dice = random.Random(function)
    good = []
    for _ in range(3000):
        choices = first_guess(function, dice)
        if succeeds(function, choices):
            good.append(choices)
        if len(good) == 2 or not choices:
            break
    if not good:
        print(function, "never succeeded", file=sys.stderr)
    for base in good or [choices]:
        for position, parameter in enumerate(FUNCTIONS[function]):
            for choice in odd(parameter, base[position]):
                changed = [*base[:position], choice, *base[position + 1 :]]
                may_pass = not choice.is_wrong or (
                    choice.label == "null" and OPTIONAL.fullmatch(f"{function} {parameter.name}")
                )
                if succeeds(function, changed, choice.is_wrong) and not may_pass:
                    complain(f"accepted {parameter.name} {choice.label}")
    for _ in range(MIXED_CALLS):
        base = dice.choice([*good, first_guess(function, dice)])
        succeeds(
            function, [mixed(*pair, dice) for pair in zip(FUNCTIONS[function], base, strict=True)]
        )


def mixed(parameter, given, dice):
    """Now and then another value, but never one that would end the call at once."""
    others = [choice for choice in odd(parameter, given) if not choice.is_wrong]
    return (
        dice.choice(dice.choice([usual(parameter), others or [given]]))
        if dice.random() < 0.35
        else given
    )


def save_files():
    scene = Scene()
    x = scene.handle("af_array")
    assert LIBRARY.af_save_array(c.byref(c.c_int()), b"saved.af", x, b"saved.af", False) == 0
    assert LIBRARY.af_save_image(b"saved.png", x) == 0
    assert LIBRARY.kiln_save(b"saved.npy", x) == 0
    assert LIBRARY.kiln_save_safetensors(b"saved.safetensors", scene.safetensors(), 0) == 0
    np.savez("saved.npz", x=np.ones(2))
    Path("saved.mtx").write_text("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 3\n")
    scene.close()


def main():
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    for function in filter(re.compile(sys.argv[1]).fullmatch, FUNCTIONS):
        if (child := os.fork()) == 0:
            save_files()
            probe(function)
            os._exit(0)
        if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
            complain(f"ended with {signal.Signals(-status).name if status < 0 else status}")


if __name__ == "__main__":
    main()
