"""Loops over slices, masks and single elements."""

from typing import Any

import numpy

from everyday.models import softmax
from everyday.program import Arrays, Generator, Program, noise
from everyday.simulations import plane


def substitution(np: Any, a: Any, b: Any) -> Arrays:
    for i in range(len(b) - 1, -1, -1):
        b[i] = (b[i] - a[i, i + 1 :] @ b[i + 1 :]) / a[i, i]
    return (b,)


def cholesky(np: Any, a: Any, b: Any) -> Arrays:
    for j in range(len(a)):
        a[j, j] = np.sqrt(a[j, j] - a[j, :j] @ a[j, :j])
        a[j + 1 :, j] = (a[j + 1 :, j] - a[j + 1 :, :j] @ a[j, :j]) / a[j, j]
    return (a,)


def elimination(np: Any, a: Any, b: Any) -> Arrays:
    for k in range(len(a) - 1):
        a[k + 1 :, k] /= a[k, k]
        a[k + 1 :, k + 1 :] -= a[k + 1 :, k, None] * a[k, k + 1 :]
    return (a,)


def gram_schmidt(np: Any, a: Any, b: Any) -> Arrays:
    for k in range(60):
        a[:, k] /= np.sqrt(a[:, k] @ a[:, k])
        for j in range(k + 1, 60):
            a[:, j] -= (a[:, k] @ a[:, j]) * a[:, k]
    return (a,)


def levinson(np: Any, r: Any) -> Arrays:
    y = np.zeros_like(r)
    error = r[0]
    for k in range(len(r) - 1):
        reflection = (r[k + 1] - y[:k] @ r[k:0:-1]) / error
        y[:k] -= reflection * y[:k][::-1]
        y[k] = reflection
        error = error * (1 - reflection * reflection)
    return (y,)


def covariance(np: Any, data: Any) -> Arrays:
    count = data.shape[1]
    data -= np.mean(data, axis=0)
    result = np.zeros((count, count))
    for i in range(count):
        result[i:, i] = result[i, i:] = data[:, i] @ data[:, i:] / len(data)
    return (result,)


def rank_updates(np: Any, a: Any, b: Any) -> Arrays:
    total = np.zeros_like(a)
    for i in range(len(a)):
        for k in range(7):
            total[i, : i + 1] += 1.5 * a[i, k] * a[k, : i + 1]
    return (total,)


def shortest_paths(np: Any, lengths: Any) -> Arrays:
    for k in range(len(lengths)):
        lengths[:] = np.minimum(lengths, lengths[:, k, None] + lengths[k])
    return (lengths,)


def line_solves(np: Any, u: Any) -> Arrays:
    p, q = np.zeros_like(u), np.zeros_like(u)
    for j in range(1, u.shape[1] - 1):
        pivot = 3 - p[1:-1, j - 1]
        p[1:-1, j] = 1 / pivot
        q[1:-1, j] = (u[:-2, j] - u[1:-1, j] + u[2:, j] + q[1:-1, j - 1]) / pivot
    for j in range(u.shape[1] - 2, 0, -1):
        u[1:-1, j] = p[1:-1, j] * u[1:-1, j + 1] + q[1:-1, j]
    return (u,)


def level_sweep(np: Any, cube: Any, rates: Any) -> Arrays:
    for k in range(1, cube.shape[2]):
        damping = 1 + rates[:, :, k] ** 2
        cube[:, :, k] = (cube[:, :, k] + 0.3 * cube[:, :, k - 1]) / damping
    return (cube,)


def growing_attention(np: Any, keys: Any, values: Any, queries: Any) -> Arrays:
    for end in range(1, keys.shape[1] + 1):
        odds = softmax(np, queries[:, end - 1 : end] @ keys[:, :end].swapaxes(1, 2) / 8)
        queries[:, end - 1 : end] = odds @ values[:, :end]
    return (queries,)


def masked_escape(np: Any, c: Any) -> Arrays:
    z, counts = np.zeros_like(c), np.zeros(c.shape, dtype=np.int64)
    for turn in range(40):
        inside = np.abs(z) < 2
        counts[inside] = turn
        z[inside] = z[inside] ** 2 + c[inside]
    return (counts,)


def ring_means(np: Any, data: Any, radii: Any) -> Arrays:
    means = np.zeros(100)
    for ring in range(100):
        means[ring] = data[(radii >= ring / 100) & (radii < (ring + 1) / 100)].mean()
    return (means,)


def soft_clipping(np: Any, data: Any, radii: Any) -> Arrays:
    for _ in range(30):
        far = np.abs(data - data[radii < 0.8].mean()) > 1.5
        data[far] *= 0.9
    return (data,)


def sparse_rows(np: Any, starts: Any, places: Any, entries: Any, x: Any) -> Arrays:
    bounds = starts.tolist()
    y = np.zeros_like(x)
    for row in range(len(x)):
        first, last = bounds[row], bounds[row + 1]
        y[row] = entries[first:last] @ x[places[first:last]]
    return (y,)


def relaxation(np: Any, u: Any) -> Arrays:
    for i in range(1, u.shape[0] - 1):
        for j in range(1, u.shape[1] - 1):
            u[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])
    return (u,)


def thomas(np: Any, lower: Any, middle: Any, right: Any) -> Arrays:
    for i in range(1, len(right)):
        share = lower[i] / middle[i - 1]
        middle[i] -= share * lower[i]
        right[i] -= share * right[i - 1]
    return (right,)


def votes(np: Any, scores: Any) -> Arrays:
    for turn in range(4 * len(scores)):
        row = turn % len(scores)
        scores[row, scores[row].argmax()] -= 0.5
    return (scores,)


def system(rng: Generator, side: int) -> Arrays:
    spread = rng.random((side, side)) / side
    return spread + spread.T + 2 * numpy.eye(side), rng.random(side)


def square(rng: Generator, side: int) -> Arrays:
    return (rng.random((side, side + 3)),)


def readings(rng: Generator, count: int) -> Arrays:
    return rng.standard_normal(count) + 1, rng.random(count)


def sparse_matrix(rng: Generator, rows: int) -> Arrays:
    starts = numpy.cumulative_sum(rng.integers(3, 90, rows), include_initial=True)
    return starts, rng.integers(0, rows, starts[-1]), rng.random(starts[-1]), rng.random(rows)


def cubes(rng: Generator, side: int) -> Arrays:
    return noise(*[(side, side + 2, 61)] * 2, rng=rng)


def heads(rng: Generator, length: int) -> Arrays:
    return noise(*[(12, length, 64)] * 3, rng=rng, dtype="f4")


def bands(rng: Generator, count: int) -> Arrays:
    return rng.random(count), 3 + rng.random(count), rng.random(count)


PROGRAMS = [
    Program(substitution, "slices", system, 3001, 3001),
    Program(cholesky, "slices", system, 701, 1501),
    Program(elimination, "slices", system, 501, 1501),
    Program(gram_schmidt, "slices", system, 301, 1001),
    Program(levinson, "slices", lambda rng, n: [1 / (1 + numpy.arange(n))], 3001, 3001),
    Program(covariance, "slices", square, 601, 1401),
    Program(rank_updates, "slices", system, 901, 901),
    Program(shortest_paths, "slices", lambda rng, n: [rng.random((n, n))], 351, 1001),
    Program(line_solves, "slices", square, 701, 1001),
    Program(level_sweep, "slices", cubes, 131, 401),
    Program(growing_attention, "slices", heads, 300, 300),
    Program(masked_escape, "masks", lambda *given: [plane(*given)], 401, 1501),
    Program(ring_means, "masks", readings, 400_001, 4_000_001),
    Program(soft_clipping, "masks", readings, 300_001, 3_000_001),
    Program(sparse_rows, "masks", sparse_matrix, 5001, 2001),
    Program(relaxation, "elements", square, 121, 41),
    Program(thomas, "elements", bands, 10_001, 1001),
    Program(votes, "elements", square, 501, 201),
]
