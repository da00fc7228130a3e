"""Formats that Pillow does not write, made by their specifications. Samples are height by width by
channels."""

import struct
import zlib

import numpy as np


def psd(samples: np.ndarray, has_runs: bool = False, mode: int = 0, palette: bytes = b"") -> bytes:
    height, width, channels = samples.shape
    mode = mode or (1 if channels == 1 else 3)
    header = struct.pack(
        ">4sH6xHIIHH", b"8BPS", 1, channels, height, width, 8 * samples.itemsize, mode
    )
    header += struct.pack(">I", len(palette)) + palette + bytes(8)
    planes = samples.transpose(2, 0, 1).astype(samples.dtype.newbyteorder(">"))
    rows = [row.tobytes() for plane in planes for row in plane]
    if has_runs:
        rows = [bytes([len(row) - 1]) + row for row in rows]
        rows.insert(0, b"".join(struct.pack(">H", len(row)) for row in rows))
    return header + struct.pack(">H", has_runs) + b"".join(rows)


def hdr(rgbe: np.ndarray, has_runs: bool = False) -> bytes:
    height, width, _ = rgbe.shape
    header = f"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y {height} +X {width}\n".encode()
    if not has_runs:
        return header + rgbe.tobytes()
    return header + b"".join(
        struct.pack(">BBH", 2, 2, width)
        + b"".join(bytes([width]) + line.tobytes() for line in row.T)
        for row in rgbe
    )


def exr(samples: np.ndarray, is_deflated: bool = False, origin: int = 0) -> bytes:
    height, width, channels = samples.shape
    names = "Y" if channels == 1 else "RGBA"[:channels]
    window = struct.pack("<4i", origin, origin, origin + width - 1, origin + height - 1)
    kind = struct.pack("<4i", samples.itemsize // 2, 0, 1, 1)
    attributes = {
        "channels chlist": b"".join(name.encode() + b"\0" + kind for name in sorted(names)) + b"\0",
        "chromaticities chromaticities": struct.pack("<8f", *[0.3] * 8),
        "compression compression": b"\2" if is_deflated else b"\0",
        "dataWindow box2i": window,
        "displayWindow box2i": window,
        "lineOrder lineOrder": b"\0",
        "pixelAspectRatio float": struct.pack("<f", 1),
        "screenWindowCenter v2f": bytes(8),
        "screenWindowWidth float": struct.pack("<f", 1),
    }
    header = b"v/1\1\2\0\0\0"
    for name, value in attributes.items():
        header += name.replace(" ", "\0").encode() + b"\0" + struct.pack("<i", len(value)) + value
    chunks = []
    for y, row in enumerate(samples, origin):
        data = b"".join(row[:, names.index(name)].tobytes() for name in sorted(names))
        if is_deflated:
            halves = np.frombuffer(data[::2] + data[1::2], "u1")
            steps = (np.diff(halves.astype(int), prepend=128) + 128).astype("u1")
            data = min(data, zlib.compress(steps.tobytes()), key=len)
        chunks.append(struct.pack("<ii", y, len(data)) + data)
    starts = len(header) + 1 + 8 * height + np.cumsum([0, *map(len, chunks[:-1])])
    return header + b"\0" + starts.astype("<u8").tobytes() + b"".join(chunks)
