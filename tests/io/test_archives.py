"""Archives and gzipped Matrix Market files that NumPy and SciPy write, whole and damaged."""

import gzip
import io
import itertools
import tarfile
import tempfile
import unittest
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np
import scipy.io
import scipy.sparse

from support import BUILD, run, working_backends

FILES = BUILD / "bin/files"
DENSE = np.random.default_rng(1).integers(-9, 9, (6, 8)) * (np.arange(48).reshape(6, 8) % 5 < 2)


def written(write, *arguments, **options):
    file = io.BytesIO()
    write(file, *arguments, **options)
    return file.getvalue()


def zipped(members, method=zipfile.ZIP_STORED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def sparse_with(kind, **changes):
    whole = written(scipy.sparse.save_npz, scipy.sparse.coo_array(DENSE).asformat(kind))
    return written(np.savez, **dict(np.load(io.BytesIO(whole))) | changes)


class Archives(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="dätä 数 ")))

    def read(self, action, files, key="", backend="cpu"):
        """For each file, an array or an error."""
        paths = [self.folder / str(number) for number in range(len(files))]
        for path, content in zip(paths, files, strict=True):
            path.write_bytes(content)
        result = run(FILES, action, *(f"{path}{key}" for path in paths), KILN_BACKEND=backend)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        errors = zip(paths, result.stdout.split("\n")[:-1], strict=True)
        return [error or np.load(f"{path}{key}.npy") for path, error in errors]

    def assert_reads(self, action, cases, **options):
        results = self.read(action, [content for content, _ in cases], **options)
        for got, (_, wanted) in zip(results, cases, strict=True):
            np.testing.assert_array_equal(got, wanted, strict=True)

    def assert_refuses(self, action, cases, **options):
        results = self.read(action, [content for content, _ in cases], **options)
        for got, (_, words) in zip(results, cases, strict=True):
            self.assertIn(words, str(got))
            self.assertIn(str(self.folder), got)

    def assert_damage_is_found(self, action, content, wanted):
        places = range(0, len(content), len(content) // 150 + 1)
        versions = [content[:at] for at in places]
        versions += [content[:at] + bytes([content[at] ^ 4]) + content[at + 1 :] for at in places]
        for got in self.read(action, versions):
            if isinstance(got, str):
                self.assertRegex(got, rf":(202|203|204)\).*{self.folder}")
            else:
                np.testing.assert_array_equal(got, wanted)


class Npz(Archives):
    def test_an_array_is_found_stored_deflated_and_in_zip64(self):
        big = np.arange(2100 * 2100, dtype="i4").reshape(2100, 2100)
        arrays = {"first": np.ones(3), "größe": np.asfortranarray(DENSE, ">f4"), "words": ["text"]}
        files = [written(save, **arrays) for save in (np.savez, np.savez_compressed)]
        with mock.patch.multiple(zipfile, ZIP64_LIMIT=10, ZIP_FILECOUNT_LIMIT=1):
            files.append(written(np.savez_compressed, **arrays))
        self.assertIn(b"PK\6\6", files[-1])
        self.assert_reads("unpack", [(file, DENSE.astype("f4")) for file in files], key="#größe")
        self.assertEqual(run(FILES, "keys", self.folder / "2").stdout.split(), list(arrays))

        npy = written(np.save, DENSE)
        from_a_mac = zipped({"x.npy": npy, "notes.txt": b"", "__MACOSX/._x.npy": b""})
        empty = np.zeros((0, 3))
        alone = [(written(np.savez, x), x) for x in (big, empty)]
        self.assert_reads("unpack", [*alone, (from_a_mac, DENSE)])

    def test_each_of_scipys_formats_and_types(self):
        cases = []
        types = {"f4": "f4", "c16": "c16", "?": "f4", "i8": "f8"}
        for kind, code in itertools.product(("csr", "csc", "coo", "bsr", "dia"), types):
            matrix = scipy.sparse.coo_matrix(DENSE.astype(code))
            matrix = matrix.tobsr((3, 2)) if kind == "bsr" else matrix.asformat(kind)
            cases.append(
                (written(scipy.sparse.save_npz, matrix), matrix.toarray().astype(types[code]))
            )
        for kind in ("csr", "csc", "coo", "bsr", "dia"):
            nothing = scipy.sparse.coo_array((3, 2)).asformat(kind)
            cases.append((written(scipy.sparse.save_npz, nothing, False), np.zeros((3, 2))))
        places = np.array([[1, 0, 1], [2, 1, 2]])
        twice = written(np.savez, format="coo", shape=(2, 3), data=[1.0, 2, 4], coords=places)
        cases.append((twice, scipy.sparse.load_npz(io.BytesIO(twice)).toarray()))
        for backend in working_backends():
            self.assert_reads("unpack", cases, backend=backend)

    def test_faults_are_named(self):
        npy = written(np.save, DENSE)
        count = np.count_nonzero(DENSE)
        several = written(np.savez, a=DENSE, b=DENSE)
        self.assert_refuses(
            "unpack",
            [
                (several, "chosen by its key: its keys are a, b"),
                (several[:-30], "cut short"),
                (zipped({}), "no .npy file"),
                (zipped({"x.npy": npy}, zipfile.ZIP_BZIP2), "stored or deflated"),
                (zipped({"x.npy": npy[:-1]}), "cut short"),
                (zipped({"x.npy": npy + b"more"}), "4 bytes after"),
                (written(np.savez, [None]), "the type '|O'"),
                (sparse_with("csr", format=b"lil"), "its format is not"),
                (sparse_with("csr", format=3), "a short string"),
                (sparse_with("csr", shape=(6, 8, 2)), "has 3 axes"),
                (sparse_with("csr", shape=(6, 2**40)), "s32 cannot hold"),
                (sparse_with("csr", shape=(6, 2)), "must be from 0 to 1"),
                (sparse_with("csr", indptr=[0, 1]), "needs 7"),
                (sparse_with("csr", indices=np.ones(count)), "not integers"),
                (sparse_with("coo", shape=(2 * 10**9, 8)), "rows are too many"),
                (sparse_with("bsr", indptr=[0, 1]), "do not fit"),
                (sparse_with("bsr", shape=(6, 1)), "its indices["),
                (sparse_with("dia", offsets=[0]), "do not fit"),
            ],
        )
        self.assert_refuses("unpack", [(several, 'no array "c"'), (npy, "not a zip")], key="#c")

    def test_damage_never_gives_other_numbers(self):
        self.assert_damage_is_found("unpack", written(np.savez, DENSE), DENSE)
        self.assert_damage_is_found("unpack", written(np.savez_compressed, DENSE), DENSE)


class MatrixMarket(Archives):
    def test_gzipped_in_one_member_or_several(self):
        matrix = scipy.sparse.random_array((400, 300), density=0.4, rng=1)
        text = written(scipy.io.mmwrite, matrix)
        self.assertGreater(len(text), 1 << 20)
        parts = gzip.compress(text[:1001]) + gzip.compress(text[1001:], 1) + bytes(512)
        wanted = scipy.io.mmread(io.BytesIO(text)).toarray()
        self.assert_reads("densify", [(gzip.compress(text, 1), wanted), (parts, wanted)])

    def test_a_pattern_ignores_a_third_column_as_scipy_does(self):
        text = b"%%MatrixMarket matrix coordinate pattern symmetric\n3 3 3\n1 1 7\n3 2 0\n2 1\n"
        self.assert_reads("densify", [(text, scipy.io.mmread(io.BytesIO(text)).toarray())])

    def test_faults_are_named(self):
        text = written(scipy.io.mmwrite, DENSE)
        self.assert_refuses(
            "densify",
            [
                (gzip.compress(text)[:-1], "cut short"),
                (gzip.compress(text + b"1\n"), "there are more than"),
                (gzip.compress(tarfile.TarInfo("a.mtx").tobuf() + text), "a tar archive"),
                (zipped({"a.mtx": text}), "Unpack it first"),
            ],
        )
        self.assert_damage_is_found("densify", gzip.compress(text), DENSE)
