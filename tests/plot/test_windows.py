"""Real windows on an X server of the test's own, machines without a display, and the examples."""

import os
import re
import shutil
import signal
import struct
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from staging import ABORTS, Stage
from support import BUILD, FLAGS, run, working_backends

# Nothing may reach the desktop of whoever runs the tests.
HEADLESS = dict.fromkeys(["DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER", "KILN_FRAMES"], "")
HEADLESS |= dict.fromkeys(["DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"], "disabled:")
RED, GREEN, BLUE, BLACK = (255, 0, 0), (0, 255, 0), (0, 0, 255), (0, 0, 0)


@unittest.skipIf(FLAGS, "the desktop's libraries leak")
@unittest.skipUnless(shutil.which("Xvfb") and shutil.which("xdotool"), "needs Xvfb and xdotool")
class Desktop(unittest.TestCase):
    def start(self, *command: str | Path, **settings: str) -> subprocess.Popen[str]:
        process = self.enterContext(
            subprocess.Popen(
                command,
                env=os.environ | settings,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
        )
        self.addCleanup(process.terminate)
        return process

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        options = ["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-nocursor"]
        server = self.start("Xvfb", *options, "-screen", "0", "800x600x24", "-fbdir", self.folder)
        assert server.stdout
        number = int(server.stdout.readline())
        self.settings = HEADLESS | {"DISPLAY": f":{number}", "KILN_BACKEND": "cpu"}
        self.program = self.start(BUILD / "bin/desktop", **self.settings)
        self.order("image")
        self.window = self.xdotool("search", "--name", "first title")

    def order(self, words: str = "") -> str:
        assert self.program.stdin and self.program.stdout
        print(words, file=self.program.stdin, flush=True)
        return self.program.stdout.readline().strip()

    def xdotool(self, *words: str) -> str:
        return run("xdotool", *words, **self.settings).stdout.strip()

    def screen(self) -> np.ndarray:
        """The server keeps its pixels at the end of a file in XWD format."""
        content = (self.folder / "Xvfb_screen0").read_bytes()
        width, height = struct.unpack(">II", content[16:24])
        pixels = np.frombuffer(content[-4 * width * height :], "u1")
        return pixels.reshape(height, width, 4)[:, :, 2::-1]

    def shows_image(self, left: int, top: int, side: int) -> bool:
        """Whether the image is there, with each of its elements a square of that side."""
        wanted = np.array([[RED, BLACK, GREEN], [BLUE, BLACK, BLACK]])
        seen = self.screen()[top : top + 2 * side, left : left + 3 * side]
        return np.array_equal(seen, wanted.repeat(side, 0).repeat(side, 1))

    def wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + 20
        while self.order() and not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)
        self.assertIsNone(self.program.poll())

    def test_the_program_moves_resizes_renames_and_hides_it(self) -> None:
        self.wait_until(lambda: self.shows_image(0, 0, 100))
        self.order("move")
        self.order("grow")
        self.wait_until(lambda: self.shows_image(40, 30, 200))
        self.assertEqual(self.order("garble"), "open")
        self.order("rename")
        self.wait_until(lambda: self.xdotool("getwindowname", self.window) == "second title")
        self.assertEqual(self.order("hide"), "open")
        self.wait_until(lambda: not self.screen().any())
        self.order("reveal")
        self.wait_until(lambda: self.shows_image(40, 30, 200))

    def test_the_user_resizes_it_and_turns_a_chart(self) -> None:
        self.xdotool("windowsize", self.window, "750", "500")
        self.wait_until(lambda: self.shows_image(0, 0, 250))
        self.order("surface")
        self.wait_until(lambda: bool((self.screen()[499, :750] == 255).all()))
        before = self.screen()
        self.xdotool("mousemove", "100", "100", "mousedown", "1", "mousemove", "120", "100")
        self.xdotool("mousemove", "200", "120", "mouseup", "1")
        self.wait_until(lambda: not np.array_equal(self.screen(), before))

    def test_escape_closes_only_its_own_window(self) -> None:
        self.order("another")
        self.xdotool("windowfocus", "--sync", self.window)
        self.order()
        self.xdotool("key", "Escape")
        self.wait_until(lambda: self.order() == "closed")
        self.assertEqual(self.order("image"), "closed")
        self.assertEqual(self.order("ask the other"), "open")
        self.assertEqual(self.order("reveal"), "open")

    def test_signals_still_end_the_program(self) -> None:
        self.program.terminate()
        self.assertEqual(self.program.wait(20), -signal.SIGTERM)


class Headless(Stage):
    def setUp(self) -> None:
        super().setUp()
        self.environment |= HEADLESS

    def test_without_a_display_the_error_names_the_way_out(self) -> None:
        printed = self.user("window", "sum")
        self.assert_names(printed, "af_create_window", "no display", "KILN_FRAMES", "sum: 5000")

    def test_frames_need_no_sdl_and_disabled_graphics_need_nothing(self) -> None:
        frames = self.folder / "new/frames"
        trace = self.user("window", KILN_FRAMES=str(frames), LD_DEBUG="files")
        self.assertNotIn("libSDL2", trace)
        self.assertEqual([path.name for path in frames.iterdir()], ["window1-00001.png"])
        trace = self.user("window", AF_DISABLE_GRAPHICS="1", LD_DEBUG="files")
        self.assertIn("window: closed", trace)
        self.assertNotRegex(trace, "libSDL2|libcairo")

    def test_a_window_library_that_aborts_harms_nothing(self) -> None:
        paths = [self.library(name, ABORTS) for name in ("libSDL2-2.0.so.0", "libcairo.so.2")]
        self.assertEqual(self.user("sum"), "sum: 5000\n")
        self.assertEqual(self.user("window", SDL_VIDEODRIVER="dummy"), "window: open\n")
        passed_over = [f"passed over {path}" for path in paths]
        self.assert_names(self.doctor(), *passed_over, "Cairo: /", "SDL 2: /", "libtiff: /")


class Examples(unittest.TestCase):
    def frames(self, name: str, pattern: str, count: int) -> list[np.ndarray]:
        """Those of the CPU. Every back end must print about the same figure."""
        figures = []
        for backend in reversed(working_backends()):
            folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
            settings = {"KILN_FRAMES": str(folder), "KILN_FRAME_COUNT": str(count)}
            result = run(BUILD / "bin" / name, KILN_BACKEND=backend, **settings)
            self.assertEqual(result.returncode, 0, result.stderr)
            figures.append(float(re.findall(pattern, result.stdout)[-1]))
        self.assertLess(max(figures) - min(figures), 0.01 * max(figures))
        frames = [np.asarray(Image.open(path)) for path in sorted(folder.iterdir())]
        self.assertEqual(len(frames), count)
        return frames

    def test_life_keeps_the_rules(self) -> None:
        frames = self.frames("life", r"population (\d+)", 3)
        before, after = (frame[::4, ::4, 1] == 255 for frame in frames[1:])
        around = sum(np.roll(before, (y, x), (0, 1)) * 1 for y in (-1, 0, 1) for x in (-1, 0, 1))
        self.assertTrue(after.any())
        np.testing.assert_array_equal(after, (around == 3) | (before & (around == 4)))

    def test_the_fluid_moves(self) -> None:
        frames = self.frames("fluid", r"energy (\S+)", 5)
        self.assertFalse(np.array_equal(frames[0][:, :600], frames[-1][:, :600]))

    def test_only_the_edges_change(self) -> None:
        first, *_, last = self.frames("edges", r"(\S+)% of", 8)
        np.testing.assert_array_equal(first[:450], last[:450])
        self.assertFalse(np.array_equal(first[480:], last[480:]))
