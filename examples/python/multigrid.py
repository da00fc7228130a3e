"""Poisson's equation on the unit square, by V-cycles with red-black Gauss-Seidel sweeps."""

import kiln as np

LEVELS = 10
INSIDE = np.s_[1:-1, 1:-1]


def residual(u, f, h):
    around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
    return np.pad(f[INSIDE] + (around - 4 * u[INSIDE]) / h**2, 1)


def smooth(u, f, h):
    for i, j in [(1, 1), (2, 2), (1, 2), (2, 1)] * 2:
        rows, columns = slice(i, -1, 2), slice(j, -1, 2)
        around = (
            u[i - 1 : -2 : 2, columns]
            + u[i + 1 :: 2, columns]
            + u[rows, j - 1 : -2 : 2]
            + u[rows, j + 1 :: 2]
        )
        u[rows, columns] = (around + h**2 * f[rows, columns]) / 4


def restricted(fine):
    weights = np.outer([1, 2, 1], [1, 2, 1]) / 16
    windows = np.lib.stride_tricks.sliding_window_view(fine[INSIDE], (3, 3))[::2, ::2]
    return np.pad(np.einsum("ijkl,kl->ij", windows, weights), 1)


def prolonged(coarse):
    fine = np.zeros([2 * extent - 1 for extent in coarse.shape])
    fine[::2, ::2] = coarse
    fine[1::2, ::2] = (coarse[:-1] + coarse[1:]) / 2
    fine[:, 1::2] = (fine[:, :-2:2] + fine[:, 2::2]) / 2
    return fine


def solved_directly(f, h):
    n = len(f) - 2
    line = 2 * np.eye(n) - np.diag(np.ones(n - 1), 1) - np.diag(np.ones(n - 1), -1)
    matrix = np.kron(line, np.eye(n)) + np.kron(np.eye(n), line)
    return np.linalg.solve(matrix, h**2 * f[INSIDE].ravel()).reshape(n, n)


def cycle(u, f, h):
    if len(u) <= 9:
        u[INSIDE] = solved_directly(f, h)
        return u
    smooth(u, f, h)
    rest = restricted(residual(u, f, h))
    u += prolonged(cycle(np.zeros_like(rest), rest, 2 * h))
    smooth(u, f, h)
    return u


n = 2**LEVELS + 1
h = 1 / (n - 1)
x, y = np.mgrid[0 : 1 : n * 1j, 0 : 1 : n * 1j]
exact = np.sin(3 * np.pi * x) * y * (1 - y)
f = 9 * np.pi**2 * exact + 2 * np.sin(3 * np.pi * x)

u = np.zeros((n, n))
norms = [np.linalg.norm(residual(u, f, h))]
while norms[-1] > 1e-7 * norms[0]:
    cycle(u, f, h)
    norms.append(np.linalg.norm(residual(u, f, h)))

error = np.abs(u - exact)
row, column = np.unravel_index(error.argmax(), error.shape)
print(f"cycles: {len(norms) - 1}")
print(f"gain of a cycle: {np.exp(-np.diff(np.log(norms)).mean()):.3f}")
print(f"greatest error, in millionths: {1e6 * error[row, column]:.3f}")
print(f"its distance from the middle line: {abs(y[row, column] - 0.5):.2f}")
