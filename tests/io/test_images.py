"""Image files that Pillow and tifffile write and read, and files that are damaged."""

import io
import itertools
import random
import struct
import tempfile
import unittest
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from PIL import Image

from image_writers import exr, hdr, psd
from support import BUILD, run

HEIGHT, WIDTH = 37, 53
Cases = dict[str, tuple[bytes, np.ndarray]]


def noise(channels: int, code: str = "u1") -> np.ndarray:
    values = np.random.default_rng(channels).random((HEIGHT, WIDTH, channels)).squeeze()
    return (values * (np.iinfo(code).max if code[0] in "ui" else -7)).astype(code)


def photograph(mode: str) -> Image.Image:
    """Smooth enough for JPEG, and different in each channel."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    planes = np.dstack([4 * x, 6 * y, 250 - 2 * x - 3 * y, 20 + 3 * x + y]).astype("u1")
    picture = Image.fromarray(planes)
    if mode == "CMYK":
        return Image.frombytes(mode, picture.size, planes.tobytes())
    return (picture if "A" in mode else picture.convert("RGB")).convert(mode)


def saved(picture: Image.Image, kind: str, **options: Any) -> bytes:
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def tiff(samples: np.ndarray, **options: Any) -> bytes:
    file = io.BytesIO()
    tifffile.imwrite(file, samples, **options)
    return file.getvalue()


def as_pillow_reads(content: bytes) -> tuple[bytes, np.ndarray]:
    picture = Image.open(io.BytesIO(content))
    if picture.has_transparency_data:
        return content, np.asarray(picture.convert("RGBA"))
    mode = {"1": "L", "P": "RGB", "CMYK": "RGB", "YCbCr": "RGB"}.get(picture.mode)
    return content, np.asarray(picture.convert(mode) if mode else picture)


def bmp(width: int, height: int, bits: int, compression: int, table: bytes, rows: bytes) -> bytes:
    """The table is a palette, or the channels' masks."""
    start = 54 + len(table)
    sizes = struct.pack("<IIIIiiHH", start + len(rows), 0, start, 40, width, height, 1, bits)
    colours = len(table) // 4 if bits <= 8 else 0
    return (
        b"BM" + sizes + struct.pack("<6I", compression, len(rows), 0, 0, colours, 0) + table + rows
    )


PALETTE = bytes([1, 2, 3, 0, 40, 50, 60, 0, 7, 8, 9, 0])
RUNS8 = bmp(4, 2, 8, 1, PALETTE, b"\4\1\0\0" + b"\0\3\2\0\1\0" + b"\1\2\0\1")
RUNS4 = bmp(4, 2, 4, 2, PALETTE, b"\4\x12\0\0" + b"\0\4\x20\x11" + b"\0\1")


def rgbe() -> np.ndarray:
    samples = noise(4)
    samples[..., 3] = 120 + samples[..., 3] % 20
    return samples


class Files(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="bïlder 画像 ")))

    def convert(self, action: str, names: Iterable[str]) -> dict[str, str]:
        """The error for each file, or nothing."""
        paths = [self.folder / name for name in names]
        result = run(BUILD / "bin/files", action, *paths, KILN_BACKEND="cpu")
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return dict(zip((path.name for path in paths), result.stdout.split("\n")[:-1], strict=True))

    def decode(self, files: dict[str, bytes], action: str = "decode") -> dict[str, str]:
        for name, content in files.items():
            (self.folder / name).write_bytes(content)
        return self.convert(action, files)

    def decoded(self, name: str) -> np.ndarray:
        return np.load(self.folder / f"{name}.npy")

    def assert_decodes(self, cases: Cases, tolerance: int = 0) -> None:
        for action in ("decode", "decode_bytes"):
            errors = self.decode({name: content for name, (content, _) in cases.items()}, action)
            for name, (_, wanted) in cases.items():
                with self.subTest(name, action=action):
                    self.assertEqual(errors[name], "")
                    got = self.decoded(name)
                    self.assertEqual((got.shape, got.dtype), (wanted.shape, wanted.dtype))
                    np.testing.assert_allclose(
                        got.astype(float), wanted.astype(float), 0, tolerance
                    )


class Reading(Files):
    def test_each_mode_of_each_lossless_format(self) -> None:
        modes = {"PNG": "1 L LA P RGB RGBA", "BMP": "1 L P RGB", "PPM": "1 L RGB"}
        modes |= {"TIFF": "1 L LA P RGB RGBA F", "TGA": "L P RGB RGBA", "GIF": "P RGBA"}
        modes["JPEG2000"] = "L LA RGB RGBA"
        self.assert_decodes(
            {
                f"{kind} {mode}": as_pillow_reads(saved(photograph(mode), kind))
                for kind in modes
                for mode in modes[kind].split()
            }
        )

    def test_png_with_16_bits_few_bits_and_a_transparent_colour(self) -> None:
        few = photograph("RGB").quantize(4)
        files = {
            "deep": saved(Image.fromarray(noise(1, "u2")), "PNG"),
            "two bits": saved(few, "PNG", bits=2),
            "palette": saved(few, "PNG", transparency=b"\0\x80"),
            "grey": saved(photograph("L"), "PNG", transparency=100),
        }
        self.assert_decodes({name: as_pillow_reads(content) for name, content in files.items()})

    def test_jpeg_baseline_progressive_subsampled_and_cmyk(self) -> None:
        cases = {
            f"{mode} {progressive} {subsampling}": as_pillow_reads(
                saved(photograph(mode), "JPEG", progressive=progressive, subsampling=subsampling)
            )
            for mode in ("L", "RGB", "CMYK")
            for progressive, subsampling in itertools.product((False, True), (0, 1, 2))
        }
        self.assert_decodes(cases, 1)

    def test_tiff_types_layouts_and_compressions(self) -> None:
        cases: Cases = {}
        layouts: list[dict[str, Any]] = [
            {"rowsperstrip": 5, "byteorder": ">"},
            {"tile": (16, 32), "compression": "zlib"},
            {"bigtiff": True},
        ]
        for code, channels in itertools.product(
            ["u1", "u2", "i2", "u4", "i8", "f2", "f4", "f8"], (1, 3, 4)
        ):
            samples = noise(channels, code)
            colours: dict[str, Any] = {"photometric": "minisblack" if channels == 1 else "rgb"}
            for number, layout in enumerate(layouts):
                cases[f"{code} {channels} {number}"] = tiff(samples, **colours, **layout), samples
            if channels > 1:
                planes = tiff(samples.transpose(2, 0, 1), planarconfig="separate", **colours)
                cases[f"{code} {channels} planar"] = planes, samples
        cases["white is 0"] = tiff(noise(1), photometric="miniswhite"), 255 - noise(1)
        for method, mode in [("tiff_lzw", "RGB"), ("packbits", "L"), ("group4", "1")]:
            cases[method] = as_pillow_reads(saved(photograph(mode), "TIFF", compression=method))
        self.assert_decodes(cases)

    def test_tiff_with_any_number_of_bands(self) -> None:
        cases: Cases = {}
        for code, count in itertools.product(("u1", "i2", "f4"), (2, 5, 13, 300)):
            samples = noise(count, code)
            plain: dict[str, Any] = {"photometric": "minisblack", "compression": "zlib"}
            cases[f"{code} {count}"] = tiff(samples, planarconfig="contig", **plain), samples
            planes = tiff(
                samples.transpose(2, 0, 1), planarconfig="separate", tile=(32, 32), **plain
            )
            cases[f"{code} {count} planar"] = planes, samples
        cases["rgb and more"] = tiff(noise(6), photometric="rgb", planarconfig="contig"), noise(6)
        self.assert_decodes(cases)

    def test_webp_gif_and_tga_in_their_variants(self) -> None:
        rgb, rgba, palette = photograph("RGB"), photograph("RGBA"), photograph("P")
        moving: dict[str, Any] = {"save_all": True, "append_images": [rgb.rotate(180)]}
        files = {
            "lossy": saved(rgb, "WEBP"),
            "lossless": saved(rgb, "WEBP", lossless=True),
            "lossy alpha": saved(rgba, "WEBP"),
            "lossless alpha": saved(rgba, "WEBP", lossless=True),
            "moving webp": saved(rgba, "WEBP", **moving),
            "moving gif": saved(palette, "GIF", comment="x" * 300, **moving),
            "rows in order": saved(palette, "GIF", interlace=False),
            "transparent": saved(palette, "GIF", transparency=3),
            "top first": saved(rgb, "TGA", orientation=1, id_section=b"name"),
        }
        for mode in ("L", "P", "RGB", "RGBA"):
            files[f"runs {mode}"] = saved(photograph(mode), "TGA", rle=True)
        files["no footer"] = files["runs RGB"][:-26]
        cases = {name: as_pillow_reads(content) for name, content in files.items()}
        cases["grey gif"] = saved(photograph("L"), "GIF"), np.asarray(photograph("L"))
        tall = struct.pack("<3B9xHHBB", 0, 0, 10, 2, 640, 24, 0) + b"\xff\3\2\1" * 10
        cases["runs across rows"] = tall, np.tile(np.array([1, 2, 3], "u1"), (640, 2, 1))
        self.assert_decodes(cases)

    def test_jpeg_2000_bare_tiled_lossy_deep_and_in_other_colour_spaces(self) -> None:
        rgb = photograph("RGB")
        files = {
            "bare": saved(rgb, "JPEG2000", no_jp2=True),
            "tiled": saved(rgb, "JPEG2000", tile_size=(32, 32), tile_offset=(1, 2), offset=(3, 5)),
            "deep": saved(Image.fromarray(noise(1, "u2")), "JPEG2000"),
            "signed": saved(photograph("L"), "JPEG2000", signed=True),
        }
        self.assert_decodes({name: as_pillow_reads(content) for name, content in files.items()})
        files = {mode: saved(photograph(mode), "JPEG2000") for mode in ("YCbCr", "CMYK")}
        files["lossy"] = saved(rgb, "JPEG2000", irreversible=True, quality_layers=[10])
        self.assert_decodes({name: as_pillow_reads(content) for name, content in files.items()}, 1)

    def test_psd_hdr_and_exr(self) -> None:
        light = np.ldexp(rgbe()[..., :3].astype("f4"), rgbe()[..., 3:].astype("i4") - 136)
        cases = {f"hdr {runs}": (hdr(rgbe(), runs), light) for runs in (False, True)}
        for count, is_packed in itertools.product((1, 3, 4), (False, True)):
            name = f"{count} {is_packed}"
            cases[f"psd {name}"] = as_pillow_reads(psd(np.atleast_3d(noise(count)), is_packed))
            deep = noise(count, "u2")
            cases[f"deep psd {name}"] = psd(np.atleast_3d(deep), is_packed), deep
            for code in ("f2", "f4"):
                floats = noise(count, code).round(1)
                cases[f"{code} {name}"] = exr(np.atleast_3d(floats), is_packed), floats.astype("f4")
        for origin in (-7, 10**8):
            cases[f"from {origin}"] = exr(noise(3, "f4"), origin=origin), noise(3, "f4")
        depth = exr(noise(1, "f4")[..., None]).replace(b"Y\0", b"Z\0", 1)
        self.assertIn("and not Z", self.decode({"depth": depth})["depth"])
        indices, palette = noise(1)[..., None], noise(3).tobytes()[:768]
        cases["palette"] = as_pillow_reads(psd(indices, True, 2, palette))
        self.assert_decodes(cases)
        self.assert_decodes({"inks": as_pillow_reads(psd(noise(4), True, 4))}, 1)

    def test_tiff_in_other_colour_spaces(self) -> None:
        inks = as_pillow_reads(saved(photograph("CMYK"), "TIFF"))
        rgb = np.asarray(photograph("RGB"))
        cases = {
            "inks": inks,
            "luma": (saved(photograph("YCbCr"), "TIFF"), rgb),
            "jpeg": (saved(photograph("YCbCr"), "TIFF", compression="jpeg", quality=100), rgb),
        }
        self.assert_decodes(cases, 4)
        errors = self.decode({"lab": tiff(noise(3), photometric="cielab")})
        self.assertIn("colour space 8", errors["lab"])

    def test_bmp_with_runs_masks_alpha_and_the_top_row_first(self) -> None:
        masks = struct.pack("<3I", 0xF800, 0x07E0, 0x001F)
        rows = bytes(range(1, 256, 16))
        os2 = b"BM" + struct.pack("<IIIIHHHH", 42, 0, 26, 12, 2, 2, 1, 24) + rows
        cases = {
            "runs8": as_pillow_reads(RUNS8),
            "runs4": as_pillow_reads(RUNS4),
            "top first": as_pillow_reads(bmp(2, -2, 24, 0, b"", rows)),
            "os2": as_pillow_reads(os2),
            "four bits": as_pillow_reads(bmp(3, 1, 4, 0, PALETTE, b"\x21\0\0\0")),
            "alpha": (saved(photograph("RGBA"), "BMP"), np.asarray(photograph("RGBA"))),
        }
        self.assert_decodes(cases)
        sixteen = {"565": bmp(4, 2, 16, 3, masks, rows), "555": bmp(4, 2, 16, 0, b"", rows)}
        self.assert_decodes({name: as_pillow_reads(file) for name, file in sixteen.items()}, 1)

    def test_pnm_in_text_with_comments_odd_ranges_and_floats(self) -> None:
        deep, floats = noise(3, "u2"), noise(1, "f4")
        pam = b"P7\nWIDTH 2\nHEIGHT 1\nDEPTH 2\nMAXVAL 255\nTUPLTYPE GRAYSCALE_ALPHA\nENDHDR\n"
        self.assert_decodes(
            {
                "bits": as_pillow_reads(b"P1 3 2 # comment\n010\n1 1 0"),
                "grey": as_pillow_reads(b"P2\n#one\n2 #two\n2\n15\n0 5\n10 15\n"),
                "colour": as_pillow_reads(b"P3 2 1 255 1 2 3 4 5 6\n"),
                "deep": (b"P6 53 37 65535\n" + deep.astype(">u2").tobytes(), deep),
                "floats": (saved(Image.fromarray(floats), "PPM"), floats),
                "big floats": (b"Pf 53 37 1.0\n" + floats[::-1].astype(">f4").tobytes(), floats),
                "pam": (pam + b"\1\2\3\4", np.array([[[1, 1, 1, 2], [3, 3, 3, 4]]], "u1")),
            }
        )


class WholePixels(Files):
    """Faults that leave every pixel as it is."""

    def assert_harmless(self, original: bytes, versions: dict[str, bytes]) -> None:
        self.assertEqual(self.decode({"original": original})["original"], "")
        self.assertNotIn(original, versions.values())
        wanted = self.decoded("original")
        self.assert_decodes({name: (content, wanted) for name, content in versions.items()})

    def test_png(self) -> None:
        png = saved(photograph("L"), "PNG", transparency=100)
        text = b"\0\0\0\3tEXta\0b\0\0\0\0"
        huge = struct.pack(">I4s", 9 << 20, b"iCCP") + bytes((9 << 20) + 4)
        versions = {
            "text before": png[:33] + text + png[33:],
            "text after": png[:-12] + text + png[-12:],
            "huge profile": png[:33] + huge + png[33:],
            "bad end": png[:-1] + b"?",
            "no end": png[:-12],
            "more": png + b"more",
        }
        self.assert_harmless(png, versions)
        errors = self.decode({"alpha": png.replace(b"tRNS\0d", b"tRNS\0e")})
        self.assertIn("tRNS: CRC error", errors["alpha"])

    def jpeg_quirks(self, jpeg: bytes) -> dict[str, bytes]:
        scan = jpeg.index(b"\xff\xda")
        tables = jpeg.index(b"\xff\xdb")
        versions = {
            "zeros": jpeg[:scan] + bytes(5) + jpeg[scan:],
            "fill": jpeg[:scan] + b"\xff\xff" + jpeg[scan:],
            "stray bytes": jpeg[:tables] + b"stray" + jpeg[tables:],
            "bad profile": jpeg[:tables] + b"\xff\xe2\0\x11ICC_PROFILE\0\7\1x" + jpeg[tables:],
            "more": jpeg + b"\xff\xd8more",
        }
        versions |= {f"{n} at the end": jpeg[:-2] + bytes(n) + jpeg[-2:] for n in (1, 9, 5000)}
        if b"JFIF" in jpeg:
            versions["revision"] = jpeg.replace(b"JFIF\0\1", b"JFIF\0\2")
        if b"\xff\xc0" in jpeg:
            end = scan + 2 + jpeg[scan + 3]
            versions["scan parameters"] = jpeg[: end - 3] + bytes(3) + jpeg[end:]
            versions["no end"] = jpeg[:-2]
        return versions

    def test_jpeg(self) -> None:
        kinds: list[dict[str, Any]] = [{}, {"progressive": True}, {"restart_marker_blocks": 2}]
        for mode, options in itertools.product(("L", "RGB", "CMYK"), kinds):
            jpeg = saved(photograph(mode), "JPEG", **options)
            self.assert_harmless(jpeg, self.jpeg_quirks(jpeg))
        rgb = saved(photograph("RGB"), "JPEG")
        adobe = rgb[:2] + b"\xff\xee\0\x0eAdobe\0d\0\0\0\0\7" + rgb[20:]
        self.assert_harmless(rgb, {"unknown transform": adobe})

    def test_a_quirk_of_a_jpeg_hides_no_damage(self) -> None:
        files = {}
        for progressive in (False, True):
            jpeg = saved(Image.fromarray(noise(3)), "JPEG", progressive=progressive)
            last = jpeg.rindex(b"\xff\xda")
            damaged = {
                "cut": jpeg[:-100] + jpeg[-2:],
                "wiped": jpeg[:-100] + bytes(9000) + jpeg[-2:],
                "added to": jpeg[:-100] + bytes(range(200)) + jpeg[-100:],
            }
            for fault, content in damaged.items():
                for quirk, version in self.jpeg_quirks(content).items():
                    files[f"{progressive} {fault} {quirk}"] = version
            files[f"{progressive} without a scan"] = jpeg[:last]
            files[f"{progressive} without a marker"] = jpeg[:last] + b"\0" + jpeg[last + 1 :]
        for name, error in self.decode(files).items():
            self.assertIn(":103)", error, name)


class Writing(Files):
    def encode(self, images: dict[str, np.ndarray]) -> dict[str, str]:
        for name, samples in images.items():
            np.save(self.folder / f"{name}.npy", samples)
        return self.convert("encode", images)

    def test_others_read_what_is_written(self) -> None:
        images = {f"{count}.{end}": noise(count) for count in (1, 3, 4) for end in ("png", "BMP")}
        images |= {"1.pgm": noise(1), "3.ppm": noise(3), "1.pfm": noise(1, "f4")}
        images |= {"deep.png": noise(1, "u2"), "deep.pnm": noise(1, "u2")}
        for code, count in itertools.product(("u1", "u2", "f4"), (1, 3, 4)):
            images[f"{code} {count}.tif"] = noise(count, code)
        for name, error in self.encode(images).items():
            self.assertEqual(error, "")
            if name.endswith(".tif"):
                got = tifffile.imread(self.folder / name)
            else:
                got = as_pillow_reads((self.folder / name).read_bytes())[1]
            np.testing.assert_array_equal(got, images[name], name)

    def test_jpeg_has_quality_100(self) -> None:
        images = {f"{mode}.jpg": np.asarray(photograph(mode)) for mode in ("L", "RGB")}
        for name, error in self.encode(images).items():
            self.assertEqual(error, "")
            got = as_pillow_reads((self.folder / name).read_bytes())[1]
            np.testing.assert_allclose(got.astype(int), images[name], 0, 4)
            with Image.open(self.folder / name) as picture:
                self.assertEqual(set(itertools.chain(*vars(picture)["quantization"].values())), {1})

    def test_what_a_format_cannot_hold_is_refused(self) -> None:
        cases = {
            "a.png": (noise(1, "f4"), "not f32"),
            "a.jpg": (noise(1, "u2"), "not u16"),
            "a.bmp": (noise(3, "u2"), "not u16"),
            "a.ppm": (noise(4), "no alpha"),
            "a.tif": (noise(2), "1, 3 or 4 channels"),
            "a.gif": (noise(1), ".png"),
            "long.jpg": (np.zeros((1, 70000), "u1"), "65500"),
        }
        for name, error in self.encode({name: case[0] for name, case in cases.items()}).items():
            self.assertIn(cases[name][1], error)
            self.assertFalse((self.folder / name).exists())


class Damage(Files):
    def samples(self) -> dict[str, bytes]:
        rgb = photograph("RGB")
        kinds = ("PNG", "JPEG", "BMP", "TIFF", "PPM", "WEBP", "GIF", "TGA", "JPEG2000")
        return {kind: saved(rgb, kind) for kind in kinds} | {
            "lossless": saved(rgb, "WEBP", lossless=True),
            "tga runs": saved(photograph("P"), "TGA", rle=True),
            "tiles": saved(rgb, "JPEG2000", tile_size=(32, 32), no_jp2=True),
            "psd": psd(noise(3)),
            "psd runs": psd(noise(4), True),
            "hdr": hdr(rgbe()),
            "hdr runs": hdr(rgbe(), True),
            "exr": exr(noise(3, "f2").round(), True, -3),
            "progressive": saved(rgb, "JPEG", progressive=True),
            "palette": saved(photograph("P"), "BMP"),
            "runs8": RUNS8,
            "runs4": RUNS4,
            "deflate": tiff(noise(3), compression="zlib", tile=(16, 16)),
            "lzw": saved(rgb, "TIFF", compression="tiff_lzw"),
            "fax": saved(photograph("1"), "TIFF", compression="group4"),
            "jpeg in tiff": saved(rgb, "TIFF", compression="jpeg"),
            "luma": saved(photograph("YCbCr"), "TIFF"),
            "text": b"P2 2 2 255 100 101 102 103\n",
            "floats": saved(photograph("F"), "PPM"),
        }

    def assert_whole_or_refused(self, original: bytes, versions: list[bytes]) -> None:
        errors = self.decode({"original": original} | {str(n): v for n, v in enumerate(versions)})
        self.assertEqual(errors["original"], "")
        for name, error in errors.items():
            if error:
                self.assertRegex(error, rf":(103|203|301)\).*{self.folder}/{name}")
            else:
                np.testing.assert_array_equal(self.decoded(name), self.decoded("original"), name)

    def test_a_file_cut_short_never_gives_other_pixels(self) -> None:
        for name, content in self.samples().items():
            size = len(content)
            lengths = {*range(0, size, size // 25 + 1), *range(size - 12, size), *range(20)}
            with self.subTest(name):
                self.assert_whole_or_refused(
                    content, [content[:length] for length in sorted(lengths)]
                )

    def test_a_changed_byte_is_found_where_there_is_a_checksum(self) -> None:
        png, deflate = self.samples()["PNG"], tiff(noise(3), compression="zlib")
        for content, first in ((png, 0), (deflate, len(deflate) - 5000)):
            places = range(first, len(content), (len(content) - first) // 60)
            changed = [content[:at] + bytes([content[at] ^ 4]) + content[at + 1 :] for at in places]
            self.assert_whole_or_refused(content, changed)

    def test_no_changed_header_brings_a_crash(self) -> None:
        chance = random.Random(1)
        files = {}
        for (name, content), turn in itertools.product(self.samples().items(), range(40)):
            changed = bytearray(content)
            for _ in range(2):
                at = chance.randrange(-200, 200) % len(changed)
                changed[at] = chance.choice([0, 1, 3, 255, chance.randrange(256)])
            files[f"{name} {turn}"] = bytes(changed)
        for error in self.decode(files).values():
            self.assertRegex(error, r"^$|:(103|203|301)\)")

    def test_absurd_sizes_and_stray_values_are_named(self) -> None:
        jpeg = saved(photograph("L"), "JPEG")
        sides = struct.pack(">HH", HEIGHT, WIDTH)
        plain = tiff(noise(1), metadata=None)
        for side in (HEIGHT, WIDTH):
            plain = plain.replace(struct.pack("<II", 1, side), struct.pack("<II", 1, 900_000), 1)
        cases = {
            "a.bmp": (bmp(2**31 - 1, -(2**31), 24, 0, b"", b"\0"), "2147483647 by 2147483648"),
            "b.bmp": (bmp(30000, 30000, 24, 0, b"", b"\0"), "ends too soon"),
            "c.bmp": (bmp(1, 1, 8, 0, PALETTE, b"\3\0\0\0"), "the palette has 3"),
            "d.bmp": (bmp(4, 1, 8, 1, PALETTE, b"\x09\1\0\1"), "leaves the image"),
            "a.pgm": (b"P5 99999999999 99999999999 255\n", "99999999999 by"),
            "b.pgm": (b"P5 1 1 9\n\x0a", "the largest is 9"),
            "c.pgm": (b"P2 2 1 9 " + b"0" * 64 + b"5\n", "a word of over 64 bytes"),
            "a.pfm": (b"Pf 1 1 nan\n1234", "the scale is"),
            "a.jpg": (jpeg.replace(sides, struct.pack(">HH", 65000, 65000), 1), "65000 by 65000"),
            "b.jpg": (jpeg.replace(sides, struct.pack(">HH", 9000, 9000), 1), "libjpeg-turbo"),
            "a.tif": (plain, "900000 by 900000"),
        }
        for name, error in self.decode({name: case[0] for name, case in cases.items()}).items():
            self.assertIn(cases[name][1], error)
