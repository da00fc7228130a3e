"""A damped wave is fitted to noisy readings, by many Metropolis chains that adapt their steps."""

import kiln as np

CHAINS = 256
WARM_UP = 500
DRAWS = 1000
NAMES = ["height", "decay", "frequency", "log of the noise"]

rng = np.random.default_rng(7)
t = np.linspace(0, 10, 200)
# A fixed scatter stands in for measurements, so that every library has the same posterior.
scatter = np.sqrt(2) * np.sin(np.arange(t.size) ** 2)
readings = 2 * np.exp(-0.3 * t) * np.cos(1.5 * t) + 0.2 * scatter


def log_posterior(theta):
    height, decay, frequency, log_noise = np.hsplit(theta, 4)
    misses = (readings - height * np.exp(-decay * t) * np.cos(frequency * t)) / np.exp(log_noise)
    likelihood = -0.5 * np.sum(misses**2, axis=1) - t.size * log_noise[:, 0]
    return np.where(np.all(theta[:, :3] > 0, axis=1), likelihood, -np.inf)


def run(theta, steps, covariance):
    """Gives every position of the chains, and the share of proposals that they took."""
    factor = np.linalg.cholesky(covariance)
    density = log_posterior(theta)
    trace = np.empty((steps, *theta.shape))
    taken = 0
    for step in range(steps):
        proposal = theta + rng.standard_normal(theta.shape) @ factor.T
        proposed_density = log_posterior(proposal)
        is_taken = np.log(rng.random(CHAINS)) < proposed_density - density
        theta[is_taken] = proposal[is_taken]
        density[is_taken] = proposed_density[is_taken]
        trace[step] = theta
        taken += np.count_nonzero(is_taken)
    return trace, taken / (steps * CHAINS)


def correlation_times(trace):
    power = np.abs(np.fft.rfft(trace - trace.mean(axis=(0, 1)), 2 * len(trace), axis=0)) ** 2
    covariances = np.fft.irfft(power, axis=0)[:60].mean(axis=1)
    return 2 * np.sum(covariances / covariances[0], axis=0) - 1


theta = rng.uniform([1.5, 0.2, 1.3, -2], [2.5, 0.4, 1.7, -1], size=(CHAINS, 4))
covariance = 1e-3 * np.identity(4)
for _ in range(2):
    run(theta, WARM_UP // 2, covariance)
    covariance = 2.38**2 / 4 * np.cov(theta, rowvar=False)
trace, share = run(theta, DRAWS, covariance)

within = trace.var(axis=0, ddof=1).mean(axis=0)
between = trace.mean(axis=0).var(axis=0, ddof=1)
samples = trace.reshape(-1, 4)
for name, (low, middle, high) in zip(
    NAMES, np.quantile(samples, [0.05, 0.5, 0.95], 0).T, strict=True
):
    print(f"{name}: {middle:.3f}, from {low:.3f} to {high:.3f}")
print(f"correlation of height and decay: {np.corrcoef(samples.T)[0, 1]:.3f}")
print(f"share of proposals taken: {share:.3f}")
print(f"worst R-hat: {np.sqrt(1 + between / within).max():.3f}")
print(f"draws worth one, as a power of ten: {np.log10(correlation_times(trace).mean()):.3f}")
