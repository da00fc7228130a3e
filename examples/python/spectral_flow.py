"""Two shear layers roll up into vortices: incompressible flow on a torus, by a spectral method."""

import kiln as np

N = 128
VISCOSITY = 2e-3
DT = 0.01
STEPS = 600

x, y = np.meshgrid(*[np.linspace(0, 2 * np.pi, N, endpoint=False)] * 2, indexing="ij")
kx = np.fft.fftfreq(N, 1 / N)[:, np.newaxis]
ky = np.fft.rfftfreq(N, 1 / N)[np.newaxis, :]
k2 = kx**2 + ky**2
inverse_k2 = np.divide(1, k2, out=np.zeros_like(k2), where=k2 > 0)
# Products of the modes that are left cannot alias onto each other.
is_kept = np.maximum(np.abs(kx), np.abs(ky)) < N / 3


def velocity(vorticity):
    stream = vorticity * inverse_k2
    return np.fft.irfft2(1j * ky * stream), np.fft.irfft2(-1j * kx * stream)


def advection(vorticity):
    u, v = velocity(vorticity)
    slope_x, slope_y = np.fft.irfft2(np.stack([1j * kx * vorticity, 1j * ky * vorticity]))
    return -np.fft.rfft2(u * slope_x + v * slope_y) * is_kept


def step(w, decay):
    """Runge and Kutta's, with the diffusion of each half step done exactly."""
    a = DT * advection(w)
    b = DT * advection(decay * (w + a / 2))
    c = DT * advection(decay * w + b / 2)
    d = DT * advection(decay**2 * w + decay * c)
    return decay**2 * w + (decay**2 * a + 2 * decay * (b + c) + d) / 6


def energy_spectrum(u, v):
    power = np.sum(np.abs(np.fft.fft2([u, v]) / N**2) ** 2, axis=0) / 2
    shells = np.rint(np.hypot(kx, kx.T)).astype(int)
    return np.bincount(shells.ravel(), weights=power.ravel())


u = np.where(y <= np.pi, np.tanh(5 * (y - np.pi / 2)), np.tanh(5 * (3 * np.pi / 2 - y)))
v = 0.05 * np.sin(x)
vorticity = 1j * (kx * np.fft.rfft2(v) - ky * np.fft.rfft2(u)) * is_kept
decay = np.exp(-VISCOSITY * k2 * DT / 2)

for count in range(1, STEPS + 1):
    vorticity = step(vorticity, decay)
    if count % 200 == 0:
        u, v = velocity(vorticity)
        field = np.fft.irfft2(vorticity)
        print(f"energy at step {count}: {np.mean(u**2 + v**2) / 2:.6f}")
        print(f"enstrophy at step {count}: {np.mean(field**2) / 2:.6f}")

spectrum = energy_spectrum(u, v)
shells = np.arange(4, 20)
slope, _ = np.polyfit(np.log(shells), np.log(spectrum[shells]), 1)
print(f"strongest vorticity: {np.abs(field).max():.6f}")
print(f"slope of the spectrum: {slope:.6f}")
