"""scikit-learn and SciPy, through their own dispatch, give with Kiln what they give with NumPy."""

import os

os.environ["SCIPY_ARRAY_API"] = "1"

import unittest

import numpy as np
import sklearn
from scipy import cluster, differentiate, fft, integrate, interpolate, signal, special, stats
from scipy.optimize import elementwise
from scipy.spatial.transform import Rotation
from sklearn import (
    datasets,
    decomposition,
    discriminant_analysis,
    linear_model,
    metrics,
    mixture,
    model_selection,
    naive_bayes,
    pipeline,
    preprocessing,
)

import kiln

X, Y = datasets.make_classification(150, 6, n_informative=4, n_classes=3, random_state=0)


class Case(unittest.TestCase):
    def check(self, work, tolerance=1e-7):
        """`work` takes a namespace, the samples and their classes."""
        got, wanted = (work(xp, xp.asarray(X.copy()), xp.asarray(Y)) for xp in (kiln, np))
        if isinstance(wanted, np.ndarray):
            self.assertIsInstance(got, kiln.Array)
        np.testing.assert_allclose(np.asarray(got), wanted, rtol=tolerance, atol=tolerance)


class Estimators(Case):
    def setUp(self):
        self.enterContext(sklearn.config_context(array_api_dispatch=True))

    def test_transformers(self):
        for model in (
            decomposition.PCA(3, svd_solver="full"),
            decomposition.PCA(3, svd_solver="covariance_eigh", whiten=True),
            decomposition.PCA(
                3, svd_solver="randomized", power_iteration_normalizer="QR", random_state=0
            ),
            preprocessing.StandardScaler(),
            preprocessing.MinMaxScaler(clip=True),
            preprocessing.MaxAbsScaler(),
            preprocessing.Normalizer(),
            preprocessing.Binarizer(),
            preprocessing.PolynomialFeatures(),
        ):
            with self.subTest(model=model):
                self.check(lambda _xp, x, _y, model=model: model.fit(x).transform(x))

    def test_classifiers(self):
        for model in (
            discriminant_analysis.LinearDiscriminantAnalysis(),
            naive_bayes.GaussianNB(),
            linear_model.LogisticRegression(tol=1e-10),
        ):
            with self.subTest(model=model):
                self.check(lambda _xp, x, y, model=model: model.fit(x, y).predict_proba(x), 1e-5)
                self.check(lambda _xp, x, y, model=model: model.fit(x, y).predict(x))

    def test_regressors(self):
        for model in (linear_model.Ridge(solver="svd"), linear_model.RidgeCV()):
            with self.subTest(model=model):
                self.check(lambda _xp, x, y, model=model: model.fit(x, y * 1.5).predict(x))

    def test_a_mixture_whose_covariances_change_through_views(self):
        model = mixture.GaussianMixture(2, reg_covar=0.5, init_params="random", random_state=0)
        self.check(lambda _xp, x, _y: model.fit(x).covariances_)

    def test_a_search_over_a_pipeline(self):
        steps = pipeline.make_pipeline(
            preprocessing.StandardScaler(), linear_model.Ridge(solver="svd")
        )
        search = model_selection.GridSearchCV(steps, {"ridge__alpha": [0.1, 100]}, cv=3)
        self.check(lambda _xp, x, y: search.fit(x, y * 1.0).predict(x))

    def test_metrics(self):
        self.check(lambda _xp, x, _y: metrics.pairwise.rbf_kernel(x))
        self.check(lambda _xp, x, _y: metrics.r2_score(x[:, 0], x[:, 1]))
        self.check(lambda xp, _x, y: metrics.f1_score(y, xp.roll(y, 1), average=None))
        self.check(lambda xp, _x, y: metrics.confusion_matrix(y, xp.roll(y, 1)))


class Functions(Case):
    def test_special(self):
        self.check(lambda _xp, x, _y: special.logsumexp(x, axis=1))
        self.check(lambda _xp, x, _y: special.softmax(special.erf(x), axis=0))

    def test_stats(self):
        self.check(lambda _xp, x, _y: stats.zscore(x))
        self.check(lambda _xp, x, _y: stats.kurtosis(x))
        self.check(lambda _xp, x, _y: stats.ttest_ind(x[:70], x[70:]).pvalue)
        self.check(lambda _xp, x, _y: stats.pearsonr(x[:, :3], x[:, 3:]).statistic)
        self.check(lambda _xp, x, _y: stats.quantile(x, 0.3))
        self.check(lambda _xp, x, _y: stats.rankdata(x, axis=0))

    def test_signals(self):
        self.check(lambda _xp, x, _y: fft.irfft(fft.rfft(x, axis=0) * 2, axis=0))
        self.check(lambda _xp, x, _y: signal.fftconvolve(x, x[:4, :3]))
        self.check(lambda _xp, x, _y: signal.hilbert(x, axis=0))
        self.check(lambda xp, _x, _y: signal.windows.hann(16, xp=xp))

    def test_calculus(self):
        self.check(lambda _xp, x, _y: integrate.cumulative_simpson(x, axis=0))
        self.check(lambda xp, x, _y: integrate.tanhsinh(xp.exp, x[0], x[1]).integral)
        self.check(lambda xp, x, _y: differentiate.derivative(xp.sin, x[0]).df)
        self.check(
            lambda xp, x, _y: (
                elementwise.find_root(lambda z, c: z**3 - c, (x[0] * 0 - 9, 9), args=(x[0],)).x
            )
        )

    def test_an_integral_that_writes_through_a_reshaped_transpose(self):
        def work(xp, x, _y):
            return integrate.tanhsinh(lambda z: xp.exp(-(z**2)), x[0], xp.inf).integral

        self.check(work)

    def test_interpolation_which_writes_through_views(self):
        def work(xp, x, _y):
            return interpolate.PchipInterpolator(xp.arange(20.0), x[:20])(xp.linspace(0, 19, 50))

        self.check(work)

    def test_geometry(self):
        self.check(lambda _xp, x, _y: Rotation.from_quat(x[:, :4]).apply(x[:, 3:]))
        self.check(lambda _xp, x, _y: cluster.vq.whiten(x))
