"""Fits a logistic regression to rows that are spread over a Dask cluster, in Kiln's arrays."""

import argparse

import dask.array as da
import numpy as np
from distributed import Client

import kiln
from kiln.dask import DevicePerWorker

FEATURES = 32
CHUNKS = 12


def table(rows: int) -> da.Array:
    """The last column has the labels. Each chunk has a seed, so a lost one is made as it was."""
    random = da.random.default_rng(0)
    chunk = -(-rows // CHUNKS)
    features = random.standard_normal((rows, FEATURES), chunks=(chunk, FEATURES))
    scores = features @ np.linspace(-1, 1, FEATURES) + random.logistic(size=rows, chunks=chunk)
    return da.hstack([features, (scores > 0)[:, None]]).rechunk({1: -1})


def loss_and_gradient(chunk: kiln.Array, weights: kiln.Array) -> kiln.Array:
    """One chunk's part of both, as a row."""

    def loss(at: kiln.Array) -> kiln.Array:
        scores = chunk[:, :-1] @ at
        return kiln.sum(kiln.logaddexp(0, scores) - chunk[:, -1] * scores)

    value, gradient = kiln.value_and_grad(loss)(weights)
    return kiln.append(value, gradient)[None]


def fit(rows: int, steps: int) -> kiln.Array:
    data = table(rows).map_blocks(kiln.asarray).persist()
    weights = kiln.zeros(FEATURES)
    for step in range(steps):
        parts = data.map_blocks(
            loss_and_gradient, weights=weights, chunks=(1, FEATURES + 1), meta=kiln.empty((0, 0))
        )
        means = parts.sum(axis=0).compute() / rows
        weights = weights - 2 * means[1:]
        print(f"step {step}: loss {means[0]:.10f}", flush=True)
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scheduler", nargs="?", help="its address. By default, workers start here")
    parser.add_argument("--rows", type=int, default=600_000)
    parser.add_argument("--steps", type=int, default=40)
    parser.add_argument("--output", help="a .npy file for the weights")
    arguments = parser.parse_args()
    if arguments.rows < 1:
        parser.error(f"--rows is {arguments.rows}, but must be at least 1")
    with Client(arguments.scheduler) as client:
        client.register_plugin(DevicePerWorker())
        weights = fit(arguments.rows, arguments.steps)
    if arguments.output:
        kiln.save(arguments.output, weights)


if __name__ == "__main__":
    main()
