"""Two beams of electrons pass through each other, and a wave grows until it traps them."""

import kiln as np

PARTICLES = 200_000
CELLS = 64
# The longest wave that fits is the one that grows fastest, at a rate of 0.354.
LENGTH = 2 * np.pi / np.sqrt(3 / 8)
DX = LENGTH / CELLS
DT = 0.1
STEPS = 300

rng = np.random.default_rng(1)
position = np.linspace(0, LENGTH, PARTICLES, endpoint=False)
position = np.mod(position + 2e-3 * np.sin(2 * np.pi * position / LENGTH), LENGTH)
speed = np.tile([1.0, -1.0], PARTICLES // 2) + rng.normal(0, 0.01, PARTICLES)
k = 2 * np.pi * np.fft.rfftfreq(CELLS, DX)


def neighbours(position):
    """The nodes on either side of each particle, and the share that goes to the second."""
    left = np.floor(position / DX).astype(np.int64)
    return left % CELLS, (left + 1) % CELLS, position / DX - left


def electric_field(left, right, share):
    density = np.zeros(CELLS)
    np.add.at(density, left, 1 - share)
    density += np.bincount(right, weights=share, minlength=CELLS)
    charge = np.fft.rfft(1 - density * CELLS / PARTICLES)
    modes = np.zeros_like(charge)
    modes[1:] = charge[1:] / (1j * k[1:])
    return np.fft.irfft(modes, CELLS)


kinetic, potential = np.empty(STEPS), np.empty(STEPS)
for step in range(STEPS):
    left, right, share = neighbours(position)
    field = electric_field(left, right, share)
    before = speed.copy()
    speed -= DT * ((1 - share) * field[left] + share * field[right])
    position += DT * speed
    position %= LENGTH
    kinetic[step] = np.dot(before, speed) / (2 * PARTICLES)
    potential[step] = np.mean(field**2) / 2

time = DT * np.arange(STEPS)
peak = np.argmax(potential)
is_growing = (time < time[peak]) & (potential > 1e-4) & (potential < 1e-2)
rate = np.polyfit(time[is_growing], np.log(potential[is_growing]), 1)[0] / 2
total = kinetic + potential
counts, edges = np.histogram(speed, bins=30, range=(-3, 3))
is_slow = np.abs(edges[:-1] + edges[1:]) < 1

print(f"rate of growth: {rate:.3f}")
print(f"greatest energy of the field: {potential[peak]:.3f}")
print(f"drift of the total energy: {np.ptp(total) / total[0]:.3f}")
print(f"share of slow particles: {counts[is_slow].sum() / PARTICLES:.3f}")
print(f"speed that 9 in 10 stay under: {np.percentile(np.abs(speed), 90):.3f}")
