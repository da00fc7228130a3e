"""Other packages take Kiln's arrays, and give what they give for NumPy's."""

import io
import os
import subprocess
import sys
import tempfile
import unittest

import numpy as np

import kiln
from support import assert_same, converted, filled, needs, statements_in

ARRAYS = {
    "x": filled("float64", 6, 0),
    "m": filled("float64", (6, 4), 1),
    "i": np.array([0, 1, 1, 2, 2, 5]),
}


def pairs(test, expressions, names=lambda **arrays: {}):
    """What each gives with Kiln and with NumPy. `names` makes more values from the arrays."""
    for expression in statements_in(expressions):
        results = []
        for xp in (kiln, np):
            arrays = {key: converted(xp, x) for key, x in ARRAYS.items()}
            with test.subTest(expression):
                results.append(eval(expression, {"np": xp, **arrays, **names(**arrays)}))
        if len(results) == 2:
            yield expression, *results


class Arrays(unittest.TestCase):
    def check(self, expressions, names):
        """The results must be Kiln's, and NumPy must have done none of the work."""
        before = kiln.statistics()["host_calls"]
        for expression, *results in pairs(self, expressions, names):
            with self.subTest(expression):
                assert_same(*(x.data if hasattr(x, "dims") else x for x in results), 64, 1)
                self.assertEqual(before, before := kiln.statistics()["host_calls"])

    @needs("xarray")
    def test_xarray(self):
        import xarray as xr

        def names(x, m, i):
            times = {"t": np.arange(6.0) ** 2}
            d, e = xr.DataArray(x, times, "t"), xr.DataArray(m, times, ("t", "u"))
            return {"xr": xr, "d": d, "e": e, "j": xr.DataArray(i, dims="k")}

        self.check(
            """
            d.rolling(t=2).mean(); e.rolling(t=3, center=True, min_periods=1).max()
            d.rolling(t=3).std(); e.rolling(t=2, u=2).sum(); d.shift(t=1)
            e.shift(u=-1, fill_value=0); e.roll(t=2); d.differentiate("t"); e.integrate("t")
            xr.dot(d, e); xr.dot(e, e, dim="u"); d @ d; e.isel(t=j); e.isel(t=j, u=j % 4); e[i]
            e.isel(t=[0, 2], u=[1, 3]); d[x > 0]; e.sel(t=4)
            (f := e.copy()).__setitem__((j[:2], j[:2]), 0) or f; e.mean("t"); e.std(); e.median("u")
            e.quantile([0.2, 0.5], "t"); e.cumsum("t"); e.argmax("u"); e.where(e > 0)
            e.where(e > 0).fillna(1); e.where(e > 0).mean("u"); xr.where(d > 0, e, 0); np.sin(e) * d
            e.T - e.mean(); e.clip(0, 1); e.round(1); e.diff("t"); e.pad(u=1); e.isnull()
            xr.concat([e, e], "u"); e.stack(s=("t", "u")); e.coarsen(t=2).mean()
            d.weighted(abs(d)).mean(); e.groupby(e.t > 5).mean(); e.sortby(d); xr.corr(d, e, "t")
            xr.zeros_like(e); e.astype("f4")
            """,
            names,
        )

    @needs("einops")
    def test_einops(self):
        import einops
        import einops.array_api

        self.check(
            """
            e.rearrange(m, "(a b) c -> c b a", a=2); e.rearrange([x, x], "a b -> b a")
            e.reduce(m, "(a 2) b -> a", "max"); e.reduce(m, "a b -> b", "mean")
            e.repeat(x, "a -> (2 a) b", b=3); e.einsum(m, x, "a b, a -> b")
            e.pack([x, m], "a *")[0]; e.unpack(m, [[], [3]], "a *")[1]
            e.array_api.rearrange(m, "a b -> (b a)")
            """,
            lambda **arrays: {"e": einops},
        )
        program = "import einops, kiln; einops.rearrange(kiln.ones(2), 'a -> a 1')"
        subprocess.run([sys.executable, "-c", program], check=True)

    def test_an_unknown_version_still_imports(self):
        with tempfile.TemporaryDirectory() as folder:
            os.mkdir(f"{folder}/einops")
            with open(f"{folder}/einops/_backends.py", "w") as file:
                file.write("NumpyBackend = None")
            open(f"{folder}/einops/__init__.py", "w").close()
            program = f"import sys, kiln; sys.path[:0] = [{folder!r}]; import einops._backends"
            subprocess.run([sys.executable, "-c", program], check=True)

    @needs("opt_einsum")
    def test_opt_einsum(self):
        from opt_einsum import contract

        self.check(
            'c("i,i->i", x, x); c("ij,ik,k,i->j", m, m, x[:4], x); c("ij,kj->ki", m, m)',
            lambda **arrays: {"c": contract},
        )


class OnTheHost(unittest.TestCase):
    @needs("pandas")
    def test_pandas(self):
        import pandas as pd

        def names(**arrays):
            return {"pd": pd, "s": pd.Series(ARRAYS["x"]), "f": pd.DataFrame(ARRAYS["m"])}

        expressions = """
            pd.Series(x); pd.DataFrame(m, x); pd.DataFrame({"a": x, "b": i}); f.assign(c=x)
            s[x > 0]; f[x > 0]; f.loc[x > 0, 1]; s.iloc[x > 0]; f.iloc[i]; s + x; x * s
            s > x.mean(); s.isin(i); s.where(x > 0, x); pd.cut(x, 3); np.exp(f)
            pd.Series(np.where(s > 0, s, x)); pd.unique(i); pd.DataFrame(np.asarray(f) @ m.T)
            f.groupby(pd.Series(i)).sum(); np.round(f, 2); np.clip(s, 0, 1)
        """
        for expression, got, wanted in pairs(self, expressions, names):
            self.assertEqual((type(got), str(got)), (type(wanted), str(wanted)), expression)

    @needs("matplotlib")
    def test_matplotlib_draws_the_same_pixels(self):
        from matplotlib.figure import Figure

        def drawn(work):
            figure, file = Figure((1, 1), 40), io.BytesIO()
            work(figure.add_subplot(xticks=[], yticks=[]))
            figure.savefig(file, format="raw")
            return file.getvalue()

        calls = """
            a.plot(x, m); a.scatter(x, x, 9 * abs(x), i); a.plot(x), a.axhline(x.mean()); a.hist(x)
            a.plot(x), a.set_xlim(x.min(), 3); a.bar(i, x, yerr=abs(x)); a.errorbar(i, x, abs(x))
            a.fill_between(i, x, where=x > 0); a.boxplot(m); a.violinplot(m); a.stem(x)
            a.contour(m); a.text(abs(x[0]) / 4, 0, f"{x[2]:.1f}"); a.imshow(m, vmin=m.min())
            a.quiver(m, m); a.pcolormesh(np.arange(4), np.sort(x), m)
        """
        works = ";".join(f"drawn(lambda a: ({call}))" for call in statements_in(calls))
        for expression, got, wanted in pairs(self, works, lambda **arrays: {"drawn": drawn}):
            self.assertTrue(got == wanted, expression)

    @needs("h5py")
    def test_h5py(self):
        import h5py

        m = kiln.asarray(ARRAYS["m"])
        with h5py.File(io.BytesIO(), "w") as file:
            file["plain"] = m.T
            file.attrs["mean"] = m.mean()
            rows = file.create_dataset("rows", (2, 4), kiln.float64)
            rows[:] = m[:2] * 2
            assert_same(kiln.asarray(file["plain"]), ARRAYS["m"].T)
            assert_same(kiln.asarray(rows[kiln.arange(2)]), ARRAYS["m"][:2] * 2)
            self.assertEqual(file.attrs["mean"], float(m.mean()))

    @needs("safetensors")
    def test_safetensors(self):
        from safetensors.numpy import load, load_file, save, save_file

        m = kiln.asarray(ARRAYS["m"])
        arrays = {"plain": m, "lazy": (m * 2).astype("f2"), "row": m[2], "mask": m > 0}
        with tempfile.TemporaryDirectory() as folder:
            save_file(arrays, path := os.path.join(folder, "model"))
            for loaded in (load(save(arrays)), load_file(path)):
                assert_same(list(arrays.values()), [loaded[key] for key in arrays])
