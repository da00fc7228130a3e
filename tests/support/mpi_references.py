"""What the MPI examples work out, in NumPy."""

import numpy as np


def heated_plate(side, steps):
    y, x = np.mgrid[:side, :side] / side
    plate = 20 + 80 * ((x - 0.55) ** 2 + (y - 0.4) ** 2 < 0.09)
    for _ in range(steps):
        p = np.pad(plate, 1)
        plate = plate + 0.2 * (p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * plate)
    return plate


def spirals_loss_and_accuracy(weights, total):
    """Of the network whose weights mpi_training has saved."""
    number = np.arange(total)
    arm, radius = number % 3, 0.2 + 2 * number / total
    angle = 2 * np.pi / 3 * arm + 2 * radius + number * 37 % 101 / 101
    signals, rest = radius * np.stack([np.cos(angle), np.sin(angle)]), weights.ravel()
    for outputs in 64, 64, 3:
        size = outputs * len(signals)
        matrix, bias, rest = np.split(rest, [size, size + outputs])
        scores = matrix.reshape(-1, outputs).T @ signals + bias[:, None]
        signals = np.tanh(scores)
    losses = np.logaddexp.reduce(scores) - scores[arm, number]
    return losses.mean(), (scores.argmax(0) == arm).mean()
