"""Finds the fenced blocks of Markdown pages, and runs them as a reader would."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
import unittest
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image, ImageChops, ImageStat

from support import BUILD, FLAGS, ROOT

RULES = """Every fenced block is run or accounted for, by the words after its opening fence:
  c, cpp      a program that ends with main(), or the statements of one
  python      a page's blocks run as one script
  sh          commands, with Kiln installed in ~/kiln and the README's program in main.cpp
  sh slow     the same, beside the checkout's bench and build, if KILN_TEST_SLOW_MANUAL is set
  text        part of what the block before it prints. … stands for anything.
  … NAME=1    a setting for that run
  … draws PNG it writes that file, which the page shows next. KILN_TEST_REDRAW replaces the page's.
  … as FILE   a file for the sh block that comes next
  … from PATH lines quoted from that file or folder, which something else builds or runs
A command that only another script can run needs a line in ELSEWHERE, in test_manual.py."""


@dataclass
class Block:
    page: Path
    line: int
    language: str
    words: list[str]
    code: str
    shown: str = ""
    saved: "Block | None" = None
    pictures: dict[str, Path] = field(default_factory=dict)  # What it draws, and the page's copy.

    def __str__(self):
        return f"{os.path.relpath(self.page, ROOT)}:{self.line}"

    def after(self, word):
        return self.words[self.words.index(word) + 1] if word in self.words else None

    def lines(self):
        """Without their comments."""
        comment = r"(^|\s)//.*" if self.language in ("c", "cpp") else r"(^|\s)#.*"
        stripped = (re.sub(comment, "", line).strip() for line in self.code.splitlines())
        return [line for line in stripped if line]

    def is_compiled(self):
        return self.language in ("c", "cpp") and not {"as", "from"} & set(self.words)

    def includes(self):
        found = set(re.findall(r"^#include.*", self.code, re.MULTILINE))
        return found if "int main(" in self.code else found | {"#include <arrayfire.h>"}


def blocks_of(page):
    """Outputs, saved files and later Python become parts of the blocks that they belong to."""
    text = page.read_text()
    blocks, last, script = [], None, None
    for fence in re.finditer(r"(?ms)^ *(```+|~~~+)([^\n]*)\n(.*?)^ *\1", text):
        language, *words = fence[2].split() or [""]
        line = text.count("\n", 0, fence.start()) + 1
        block = Block(page, line, language, words, textwrap.dedent(fence[3]))
        if drawn := block.after("draws"):
            picture = re.search(r"!\[.*\]\((.*)\)", text[fence.end() :])
            assert picture, f"{block} draws {drawn}, but no picture follows it"
            block.pictures[drawn] = page.parent / picture[1]
        if language == "text" and not words and last and not {"as", "from"} & set(last.words):
            last.shown += "…" + block.code
            last = None
        elif language == "python" and words in ([], ["draws", drawn]) and script:
            script.code += block.code
            script.pictures |= block.pictures
            last = script
        else:
            if language == "sh" and last and last.after("as"):
                block.saved = blocks.pop()
            if language == "python" and "from" not in words:
                script = block
            blocks.append(last := block)
    return blocks


def contains(text, wanted):
    parts = (re.escape("".join(part.split())) for part in wanted.split("…"))
    return re.search(".*".join(filter(None, parts)), "".join(text.split())) is not None


def look_alike(first, second):
    """To a level in 255 on average, since devices round differently."""
    with Image.open(first) as one, Image.open(second) as other:
        difference = ImageChops.difference(one.convert("RGB"), other.convert("RGB"))
        return one.size == other.size and max(ImageStat.Stat(difference).mean) < 1


def text_under(path):
    files = [path, *path.rglob("*")]
    return "".join(file.read_text(errors="replace") for file in files if file.is_file())


def source_of(blocks):
    """One program, which runs the block whose number it is given."""
    source = sorted(set().union(*(block.includes() for block in blocks)) | {"#include <stdlib.h>"})
    calls = []
    for number, block in enumerate(blocks):
        code = f'\n#line {block.line + 1} "{block.page}"\n'
        code += re.sub(r"(?m)^#include.*", "", block.code)
        code = code.rpartition("}")[0] if "int main(" in code else "int main(void) {" + code
        code = code.replace("int main(", f"int block{number}(") + "return 0; }"
        is_cpp = block.language == "cpp"
        source.append(f"namespace of{number} {{{code}}}" if is_cpp else code)
        calls.append(f"case {number}: return {f'of{number}::' * is_cpp}block{number}();")
    choice = f"switch (atoi(words[count - 1])) {{ {' '.join(calls)} }}"
    return "\n".join([*source, f"int main(int count, char** words) {{ {choice} return 1; }}\n"])


class Reader:
    """Kiln is installed in `home`. `elsewhere` has the commands to leave out."""

    def __init__(self, blocks, home, elsewhere, **settings):
        self.blocks, self.home, self.elsewhere = blocks, home, elsewhere
        self.programs = {}
        folders = home / "kiln/bin", Path(sys.executable).parent, os.environ["PATH"]
        path = os.pathsep.join(map(str, folders))
        self.environment = os.environ | {"HOME": str(home), "PATH": path} | settings

    def check(self, block):
        folder = Path(tempfile.mkdtemp(dir=self.home))
        if path := block.after("from"):
            original = text_under(ROOT / path)
            for line in block.lines():
                assert contains(original, line), f"{block} quotes {path}, which lacks: {line}"
        elif command := self.command_for(block, folder):
            printed = self.succeed(block, command, folder)
            assert contains(printed, block.shown), (
                f"{block} shows\n{block.shown[1:]}but prints\n{printed}"
            )
            for drawn, shown in block.pictures.items():
                if "KILN_TEST_REDRAW" in self.environment:
                    shutil.copyfile(folder / drawn, shown)
                assert look_alike(folder / drawn, shown), f"{block} does not draw {shown.name}"

    def succeed(self, block, command, folder):
        settings = dict(word.split("=", 1) for word in block.words if "=" in word)
        result = subprocess.run(
            command,
            cwd=folder,
            env=self.environment | settings,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
        )
        printed = result.stdout + result.stderr
        assert result.returncode == 0, f"{block} failed:\n{printed}\n{RULES}"
        return printed

    def command_for(self, block, folder):
        if block.is_compiled():
            return self.compiled(block, folder)
        lines = [line for line in block.lines() if line not in self.elsewhere]
        if not lines:
            return None
        assert block.language in ("python", "sh"), f"Nothing runs {block}. {RULES}"
        if FLAGS:
            raise unittest.SkipTest("other programs cannot load a library built with sanitizers")
        if block.language == "python":
            if not (BUILD / "python/kiln").exists():
                raise unittest.SkipTest("the Python package is not built")
            (folder / "main.py").write_text(block.code)
            return sys.executable, "-B", "main.py"
        if "slow" in block.words:
            if "KILN_TEST_SLOW_MANUAL" not in os.environ:
                raise unittest.SkipTest("it is slow. KILN_TEST_SLOW_MANUAL runs it")
            for name in "bench", "build":
                (folder / name).symlink_to(ROOT / name)
        first = next(each for each in blocks_of(ROOT / "README.md") if each.is_compiled())
        (folder / "main.cpp").write_text(first.code)
        if block.saved:
            (folder / block.saved.after("as")).write_text(block.saved.code)
        # Unlike -e, this sees a failure before an &&.
        script = "".join(line + ("\n" if line[-1] == "\\" else " || exit\n") for line in lines)
        return "bash", "-o", "pipefail", "-c", script

    def compiled(self, block, folder):
        """Blocks that name the same headers of Kiln's share a program, which saves time."""

        def kind(each):
            return each.language, *sorted(name for name in each.includes() if "<kiln/" in name)

        group = [each for each in self.blocks if each.is_compiled() and kind(each) == kind(block)]
        if kind(block) not in self.programs:
            name = f"blocks.{block.language}"
            (folder / name).write_text(source_of(group))
            variable, standard = ("CC", "c99") if block.language == "c" else ("CXX", "c++17")
            compiler = os.environ[variable], f"-std={standard}", "-Wall", "-Wextra", "-Werror"
            library = f"-I{ROOT}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-laf"
            self.succeed(block, (*compiler, *FLAGS, name, *library, "-o", "blocks"), folder)
            self.programs[kind(block)] = folder / "blocks"
        return self.programs[kind(block)], str(group.index(block))
