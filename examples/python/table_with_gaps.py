"""Daily temperatures from a network of stations: reading, cleaning, filling and summing up."""

import io

import kiln as np

STATIONS = 40
YEARS = 20
MISSING = -999

rng = np.random.default_rng(3)


def made_up_file():
    """A row for each day and a column for each station, with outages and wild readings."""
    days = np.arange(365 * YEARS)
    climate = 10 - 8 * np.cos(2 * np.pi * days / 365) + 0.1 * days / 365
    table = np.add.outer(climate, np.linspace(-3, 3, STATIONS))
    table += rng.normal(scale=2, size=table.shape)
    table.flat[rng.choice(table.size, 300, replace=False)] += 60
    table[rng.random(table.shape) < 0.05] = MISSING
    for station, start in enumerate(rng.integers(0, days.size - 30, STATIONS)):
        table[start : start + 30, station] = MISSING
    file = io.StringIO()
    np.savetxt(file, np.column_stack([days, table]), fmt="%.1f", delimiter=",", header="day,...")
    return io.StringIO(file.getvalue().replace(f"{MISSING:.1f}", ""))


def longest_run(flags):
    starts, stops = np.flatnonzero(np.diff(np.r_[0, flags, 0])).reshape(-1, 2).T
    return (stops - starts).max()


table = np.genfromtxt(made_up_file(), delimiter=",")
days, readings = table[:, 0].astype(int), table[:, 1:]
is_gap = np.isnan(readings)
print(f"share missing: {is_gap.mean():.3f}")
print(f"longest gap at a usual station: {np.median([longest_run(x) for x in is_gap.T]):.0f}")

# A reading is wild if it is far from what the other stations say that day.
offsets = readings - np.nanmedian(readings, axis=1, keepdims=True)
low, high = np.nanpercentile(offsets, [25, 75], axis=0)
is_wild = np.abs(offsets - (low + high) / 2) > 5 * (high - low)
readings[is_wild] = np.nan
print(f"wild readings: {np.count_nonzero(is_wild)}")

filled = readings.copy()
for column in filled.T:
    is_known = np.isfinite(column)
    column[~is_known] = np.interp(days[~is_known], days[is_known], column[is_known])
assert not np.isnan(filled).any()

regional = filled.mean(axis=1)
months = np.digitize(days % 365, np.cumsum([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30]))
labels, counts = np.unique(months, return_counts=True)
monthly = np.bincount(months, weights=regional) / counts
print(f"January and July: {monthly[labels == 0].item():.2f} and {monthly[6]:.2f}")

angle = 2 * np.pi * days / 365
design = np.c_[np.ones(days.size), days / 3650, np.cos(angle), np.sin(angle)]
fit, *_ = np.linalg.lstsq(design, filled, rcond=None)
print(f"warming in a decade: {fit[1].mean():.2f}")
print(f"swing of the seasons: {np.hypot(*fit[2:]).mean():.2f}")
print(f"scatter about the fit: {np.nanstd(readings - design @ fit):.2f}")

weekly = np.convolve(regional, np.ones(7) / 7, mode="valid")
print(f"warmest week: {weekly.max():.1f}")
print(f"days of frost in a year: {np.mean(np.sum(filled < 0, axis=0)) / YEARS:.1f}")
