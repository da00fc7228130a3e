"""Each system call of a save, or of a write to the kernel cache, fails or ends the process."""

import fcntl
import os
import re
import resource
import shutil
import signal
import subprocess
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from staging import Stage
from support import BUILD, run

CALLS = "%file,write,lseek,ftruncate,fsync,flock,close"
# These only look, and the program copes if they fail.
LOOKS = re.compile(r"\w*stat|readlink|\w*access|execve")
# A draft, with or without a name.
DRAFT = r"\.kiln-|/#\d+|O_TMPFILE"


def contents(folder):
    """Without the draft that a killed process may leave until the next save."""
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


@unittest.skipIf(
    not shutil.which("strace") or run("strace", "true").returncode, "strace does not work here"
)
class Injection(Stage):
    def setUp(self):
        super().setUp()
        self.work, self.log = self.folder / "work", self.folder / "log"
        self.work.mkdir(0o700)
        self.environment |= {"KILN_BACKEND": "cpu", "KILN_THREADS": "1"}

    def reset(self, files):
        for path in self.work.iterdir():
            path.unlink()
        for name, content in files.items():
            (self.work / name).write_bytes(content)
            (self.work / name).chmod(0o600)

    def traced(self, command, calls, *options):
        tracer = ["strace", "-y", "-o", self.log, f"--trace={calls}", *options]
        return run(*tracer, *command, **self.environment)

    def faults(self, command, subject):
        """From the same files, runs it with a fault at each call that names the subject. Gives
        each result, with the files from before and those that an undisturbed run leaves."""
        before = contents(self.work)
        self.traced(command, CALLS)
        after = contents(self.work)
        self.assertNotEqual(before, after)
        counts, points = Counter(), []
        for line in self.log.read_text().splitlines():
            call = line.split("(")[0]
            counts[call] += 1
            if re.search(subject, line) and not LOOKS.match(call):
                points.append((call, counts[call]))
        self.assertLessEqual({"write", "close"}, {call for call, _ in points})
        for call, number in points:
            for fault in ("error=ENOSPC", "signal=KILL"):
                self.reset(before)
                result = self.traced(command, call, f"--inject={call}:{fault}:when={number}")
                hit = self.log.read_text().splitlines()[number - 1]
                self.assertRegex(hit, subject)
                self.assertEqual(result.returncode, -9 if "KILL" in fault else 0, hit)
                if result.returncode == 0:
                    self.assertEqual(list(self.work.glob(".*")), [], hit)
                yield hit, result, before, after
                self.assertEqual(list(self.work.glob(".*")), [], hit)


class Saves(Injection):
    def assert_all_or_nothing(self, command, subject=DRAFT):
        reports = 0
        for hit, result, before, after in self.faults(command, subject):
            is_reported = "No space left" in result.stdout
            reports += is_reported
            if result.returncode == 0:
                self.assertTrue(contents(self.work) == (before if is_reported else after), hit)
            else:
                is_renamed = hit.startswith("close") and contents(self.work) == after
                self.assertTrue(is_renamed or contents(self.work) == before, hit)
            self.program(*command)
            self.assertTrue(contents(self.work) == after, hit)
        self.assertGreaterEqual(reports, 5)

    def test_arrays(self):
        self.program(BUILD / "bin/files", "save", self.work / "arrays", "3")
        self.assert_all_or_nothing([BUILD / "bin/files", "save", self.work / "arrays", "3000"])

    def test_npy(self):
        np.save(self.work / "a.npy", np.ones((40, 30)))
        self.assert_all_or_nothing([BUILD / "bin/files", "resave", self.work / "a.npy"])

    def test_images(self):
        np.save(self.work / "a.bmp.npy", np.ones((90, 90), "u1"))
        (self.work / "a.bmp").write_text("the earlier picture")
        self.assert_all_or_nothing([BUILD / "bin/files", "encode", self.work / "a.bmp"])

    def test_appends(self):
        append = [BUILD / "bin/files", "append", self.work / "arrays"]
        for earlier in ("", "3 "):
            self.reset({})
            if earlier:
                self.program(*append, "3")
            for hit, result, _, _ in self.faults([*append, "3000", "quietly"], "/arrays"):
                found = self.program(*append, "4").stdout
                if result.returncode != 0:
                    self.assertIn(found, (f"{earlier}4 ", f"{earlier}3000 4 "), hit)
                else:
                    added = "" if "No space left" in result.stdout else "3000 "
                    self.assertEqual(found, f"{earlier}{added}4 ", hit)

    def test_a_disk_that_stays_full_after_part_of_a_write(self):
        def fill_at(size):
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

        np.save(self.work / "a.bmp.npy", np.ones((90, 90), "u1"))
        for name in ("a.bmp", "new"):
            (self.work / name).touch()
        self.program(BUILD / "bin/files", "save", self.work / "old", "3")
        before = contents(self.work)
        for words in (
            "save old 3000",
            "append old 3000",
            "append new 3000",
            "resave a.bmp.npy",
            "encode a.bmp",
        ):
            for size in (0, 3, 100, 8200):
                message = subprocess.check_output(
                    [BUILD / "bin/files", *words.split()],
                    cwd=self.work,
                    env=self.environment,
                    preexec_fn=lambda size=size: fill_at(size),
                )
                self.assertIn(b"File too large", message, (words, size))
                self.assertTrue(contents(self.work) == before, (words, size))
                self.assertEqual(list(self.work.glob(".*")), [])


class Drafts(Injection):
    def save(self, name):
        return [BUILD / "bin/files", "save", self.work / name, "3000", "quietly"]

    def drafts(self):
        return list(self.work.glob(".*"))

    def abandon(self):
        """Leaves a draft of this host's."""
        self.traced(self.save("killed"), "/rename", "--inject=/rename:signal=KILL")
        [draft] = self.drafts()
        return draft

    def test_a_save_that_is_killed_as_it_writes_leaves_nothing(self):
        try:
            os.close(os.open(self.work, os.O_TMPFILE | os.O_WRONLY))
        except OSError:
            self.skipTest("this file system has no unnamed files")
        result = self.traced(self.save("a"), "fsync", "--inject=fsync:signal=KILL")
        self.assertEqual((result.returncode, list(self.work.iterdir())), (-9, []))

    def test_any_later_save_removes_it_unless_its_writer_lives(self):
        draft = self.abandon()
        with draft.open() as held:
            fcntl.flock(held, fcntl.LOCK_EX)
            os.utime(draft, (0, 0))
            self.program(*self.save("other"))
            self.assertEqual(self.drafts(), [draft])
        self.program(*self.save("other"))
        self.assertEqual(self.drafts(), [])

    def test_another_hosts_goes_once_it_is_old(self):
        names = [".kiln-0123456789abcdef", ".kiln-settings", ".kiln-0123456789abcdef.txt"]
        for name in names:
            (self.work / name).touch()
        self.program(*self.save("a"))
        self.assertEqual(len(self.drafts()), 3)
        for path in self.drafts():
            os.utime(path, (0, 0))
        self.program(*self.save("a"))
        self.assertEqual({path.name for path in self.drafts()}, set(names[1:]))

    def test_where_drafts_have_names_from_the_start(self):
        # With this mask they do, and each of these saves looks at the others' drafts.
        self.addCleanup(os.umask, os.umask(0))
        result = self.traced(self.save("killed"), "fsync", "--inject=fsync:signal=KILL")
        self.assertEqual((result.returncode, len(self.drafts())), (-9, 1))
        source = self.folder / "source.npy"
        np.save(source, np.ones((9, 9), "u1"))
        commands = []
        for process in range(4):
            images = [self.work / f"{process}-{number}.bmp" for number in range(15)]
            for image in images:
                shutil.copy(source, f"{image}.npy")
            commands.append([BUILD / "bin/files", "encode", *images])
        with ThreadPoolExecutor(4) as pool:
            errors = pool.map(lambda command: self.program(*command).stdout.strip(), commands)
        self.assertEqual(list(errors), [""] * 4)
        self.assertEqual((len(list(self.work.glob("*.bmp"))), self.drafts()), (60, []))


class KernelCache(Injection):
    def test_work_goes_on_and_no_entry_is_lost(self):
        self.environment |= {"KILN_CACHE_DIR": str(self.work), "KILN_CPU_COMPILER": "always"}
        self.user("doubles")
        command = [BUILD / "bin/user", "doubles", "named=one"]
        wanted = self.program(*command, KILN_CPU_COMPILER="never").stdout
        for hit, result, before, after in self.faults(command, DRAFT):
            if result.returncode == 0:
                self.assertEqual(result.stdout + result.stderr, wanted, hit)
            self.assertTrue(contents(self.work) in (before, after), hit)
            self.assertEqual(self.program(*command).stdout, wanted, hit)
            self.assertTrue(contents(self.work) == after, hit)
