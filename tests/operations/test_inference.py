"""Against dense inverses written straight from the definitions, and against simulation."""

import csv
import io

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats
from scipy.linalg import orth
from scipy.special import expit, logit, softmax

from tests.support import oracle
from tests.support.calls import JSON, codes, dumps, problem_of
from tests.support.datasets import FAMILIES, make, with_column
from tests.support.oracle import assert_close
from tests.support.tables import FORMS, as_csv, by_hand, flats, in_form, roles

ASKED = {"include": ["inference"]}
TOLERANCE = {"gaussian": 1e-9, "binomial": 1e-5}


class Dense:
    """Covariances of the intercept and the coefficients, in the data's units."""

    def __init__(self, data, penalty, family="gaussian", **options):
        self.model = model = oracle.fit(data, penalty, family, **options)
        X, y, weights, _ = oracle.unpack(data)
        lead, predictor = options.get("intercept", True), model.predictor(data)
        Z = (np.where(np.isnan(X), model.means, X) - lead * model.means) / model.scales
        factors = np.array(options.get("penalty_factors", np.ones(X.shape[1])), float)
        factors /= 1 if options.get("standardize", True) else model.scales**2
        if family == "gaussian":
            left = weights.sum() - model.df - lead
            self.noise, self.law = weights @ (y - predictor) ** 2 / left, stats.t(left)
        else:
            self.noise, self.law, penalty = 1, stats.norm, 2 * penalty
            weights = weights * expit(predictor) * expit(-predictor)
        T = np.column_stack([np.full(len(y), lead), Z])
        H, span = T.T * weights @ T, orth(T.T, 1e-10)
        A = H + penalty * np.diag([0, *factors])
        units = np.diag([1, *1 / model.scales])
        units[0, 1:] = -model.means / model.scales * lead
        inverse = units @ span @ np.linalg.inv(span.T @ A @ span) @ span.T
        self.posterior = self.noise * inverse @ units.T
        self.sampling = self.noise * inverse @ H @ inverse.T

    def check(self, found, tolerance, level=0.95):
        estimates = np.append(self.model.intercept, self.model.coefficients)
        reach = self.law.ppf(0.5 + level / 2) * np.sqrt(self.posterior.diagonal())
        errors = [found["intercept_standard_error"], *found["standard_errors"]]
        assert_close(errors, np.sqrt(self.sampling.diagonal()), tolerance)
        assert_close([found["intercept_lower"], *found["lower"]], estimates - reach, tolerance)
        assert_close([found["intercept_upper"], *found["upper"]], estimates + reach, tolerance)

    def bounds(self, data, level=0.95):
        X, predictor = np.array(data["X"]), self.model.predictor(data)
        T = np.column_stack([np.ones(len(X)), np.where(np.isnan(X), self.model.means, X)])
        variances = np.vecdot(T @ self.posterior, T) + (self.law is not stats.norm) * self.noise
        reach = self.law.ppf(0.5 + level / 2) * np.sqrt(variances)
        return np.array([predictor - reach, predictor + reach])


def intervals(api, answer, data, **options):
    path = f"models/{answer['model']['id']}/predict"
    found = api.call(path, data, include=["intervals"], **options)["intervals"]
    return np.array([found["lower"], found["upper"]])


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    ("shape", "penalty", "options"),
    [
        ("tall", 0, {}),
        ("tall", 3, {}),
        ("tall", 3, {"intercept": False}),
        ("tall", 3, {"standardize": False, "penalty_factors": [0, 1, 2, 0.1, 5]}),
        ("wide", 3, {}),
        ("wide", 3, {"intercept": False}),
    ],
)
def test_the_definitions(api, family, shape, penalty, options):
    data, new = (make(family, shape, k, weights=True, offset=True, missing=True) for k in (0, 1))
    answer = api.fit(data, penalty, family=family, level=0.9, save=True, **ASKED, **options)
    dense = Dense(data, penalty, family, **options)
    dense.check(answer["inference"], TOLERANCE[family], 0.9)
    assert ("undetermined_directions" in codes(answer)) == (shape == "wide")
    found, expected = intervals(api, answer, new, level=0.8), dense.bounds(new, 0.8)
    if family == "binomial":
        expected = expit(np.stack([-expected[::-1], expected], axis=-1))
    assert_close(found, expected, TOLERANCE[family])


def test_one_feature_gives_the_classical_t_interval(api):
    data = make(shape=(12, 1))
    line, found = stats.linregress(data["X"][:, 0], data["y"]), api.fit(data, 0, **ASKED)
    assert found["inference"]["intercept_standard_error"] == pytest.approx(line.intercept_stderr)
    assert found["inference"]["upper"] == pytest.approx([line.slope + 2.228138852 * line.stderr])


def test_a_two_by_two_table_gives_woolfs_interval(api):
    data = {"X": [[0], [0], [1], [1]], "y": [0, 1, 0, 1], "weights": [30, 10, 15, 25]}
    found = api.fit(data, 0, family="binomial", **ASKED)["inference"]
    error = np.sqrt(1 / 30 + 1 / 10 + 1 / 15 + 1 / 25)
    assert found["lower"] == pytest.approx([np.log(5) - 1.959963985 * error])


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("family", FAMILIES)
def test_levels_are_contrasts_in_every_form(api, form, family):
    data = in_form(api, form, flats(), **roles(family))
    answer = api.cv(data, [1e-3], family=family, **ASKED)
    dense = Dense(by_hand(flats(), roles(family)["target"]), 1e-3, family)
    dense.check(answer["inference"], TOLERANCE[family])
    assert "undetermined_directions" not in codes(answer)


def test_a_basis_and_a_logarithm(api):
    data = make(shape=(40, 1))
    options = {"basis": {"kind": "polynomial", "degree": 3}, "target_transform": "log"}
    answer = api.fit(data | {"y": np.exp(data["y"])}, 1, save=True, **ASKED, **options)
    dense = Dense(expanded := data | {"X": data["X"] ** [1, 2, 3]}, 1)
    dense.check(answer["inference"], 1e-9)
    assert_close(intervals(api, answer, data), np.exp(dense.bounds(expanded)), 1e-9)


@pytest.mark.parametrize("shape", ["tall", "wide"])
@pytest.mark.parametrize("penalty", [2, [0.5, 20]])
def test_each_target_is_as_if_alone(api, shape, penalty):
    data = make(shape=shape, weights=True)
    y = np.column_stack([data["y"], 10 * make(shape=shape, seed=1)["y"]])
    answer = api.fit(data | {"y": y}, penalty, family="mgaussian", save=True, **ASKED)
    found, bounds = answer["inference"], intervals(api, answer, {"X": data["X"]})
    del found["level"]
    for target, own in enumerate(np.resize(penalty, 2)):
        dense = Dense(data | {"y": y[:, target]}, own)
        dense.check({name: values[target] for name, values in found.items()}, 1e-9)
        assert_close(bounds[..., target], dense.bounds(data), 1e-9)


@pytest.mark.parametrize(("shape", "penalty"), [((90, 3), 0), ((90, 3), 2), ((15, 20), 2)])
def test_several_classes(api, shape, penalty):
    data = make(shape=shape, weights=True)
    data["y"] = np.digitize(data["y"], np.quantile(data["y"], [0.3, 0.6]))
    answer = api.fit(data, penalty, family="multinomial", save=True, **ASKED)
    model, found = answer["model"], answer["inference"]
    T = np.column_stack([np.ones(shape[0]), (data["X"] - model["means"]) / model["scales"]])
    chances = softmax(data["X"] @ np.transpose(model["coefficients"]) + model["intercepts"], axis=1)
    slopes = [np.kron(np.eye(3) - p, t) for p, t in zip(chances, T, strict=True)]  # of log p
    H = np.einsum("n,nk,nka,nkb->ab", data["weights"], chances, slopes, slopes)
    span = orth(H, 1e-10)
    A = H + 2 * penalty * np.diag(np.tile([0] + [1] * shape[1], 3))
    inverse = span @ np.linalg.inv(span.T @ A @ span) @ span.T

    def deviations(covariance):
        return np.sqrt(covariance.diagonal()).reshape(3, -1)[:, 1:] / model["scales"]

    z = stats.norm.ppf(0.975)
    assert_close(found["standard_errors"], deviations(inverse @ H @ inverse), 1e-8)
    assert_close(found["upper"], model["coefficients"] + z * deviations(inverse), 1e-8)
    reach = z * np.sqrt(np.vecdot(slopes @ inverse, slopes)) / (1 - chances)
    expected = expit(logit(chances) + np.array([-reach, reach]))
    assert_close(intervals(api, answer, {"X": data["X"]}), expected, 1e-8)


@pytest.mark.parametrize("penalty", [0, 1e-9])
def test_a_fit_that_interpolates_has_no_intervals(api, penalty):
    data = make(shape="wide")
    answer = api.fit(data, penalty, save=True, **ASKED)
    assert answer["inference"]["lower"] is None
    assert "undefined_inference" in codes(answer)
    problem = api.refusal(f"models/{answer['model']['id']}/predict", data, include=["intervals"])
    assert problem["errors"][0]["pointer"] == "/include"


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("family", FAMILIES)
def test_a_model_without_a_varying_feature(api, family, intercept):
    data, options = {"X": [[0]] * 4, "y": [0, 1, 1, 0]}, {"family": family, "intercept": intercept}
    assert api.fit(data, 1, save=True, **ASKED, **options)["inference"]["upper"] == [0]
    assert api.path(data, [1], include=["vif"], **options)["vif"] == [[None]]


def test_a_large_model_keeps_its_covariance_only_if_asked(api):
    data = make(shape=(40, 3000))
    plain, new = api.fit(data, 5000, save=True), {"X": data["X"][:2]}
    problem = api.refusal(f"models/{plain['model']['id']}/predict", new, include=["intervals"])
    assert '"include": ["inference"]' in problem["detail"]
    assert intervals(api, api.fit(data, 5000, save=True, **ASKED), new).shape == (2, 2)


@pytest.mark.parametrize("family", FAMILIES)
def test_files_and_imported_documents_give_the_same_intervals(api, client, family):
    answer = api.fit({"columns": flats(), **roles(family)}, 2, family=family, save=True)
    assert answer["inference"] is None
    assert "uncertainty" not in answer
    expected = intervals(api, answer, {"columns": flats(12, 1)}, level=0.5)
    document = client.get(f"/v1/models/{answer['model']['id']}").content
    location = client.post("/v1/models", content=document, headers=JSON).headers["location"]

    def sheet(accept):
        query, body = {"include": "intervals", "level": 0.5}, as_csv(flats(12, 1))
        headers = {"accept": accept}
        return client.post(f"{location}/predict", params=query, content=body, headers=headers)

    name, upper = ("upper", expected[1]) if family == "gaussian" else ("upper_y", expected[1, :, 1])
    rows = csv.DictReader(io.StringIO(sheet("text/csv").text))
    assert_close([row[name] for row in rows], upper, 1e-12)
    table = pa.ipc.open_stream(sheet("application/vnd.apache.arrow.stream").content).read_all()
    assert_close(table[name], upper, 1e-12)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("axes", [[1.0] * 7]),
        ("variances", [[1.0]]),
        ("variances", [[-1.0] * 7]),
        ("residual_variance", None),
        ("residual_df", [0]),
    ],
)
def test_import_checks_the_covariance(client, name, value):
    document = client.get("/v1/models/mod_example_regression").json() | {"name": None}
    document["uncertainty"][name] = value
    problem = problem_of(client.post("/v1/models", content=dumps(document), headers=JSON))
    assert problem["errors"][0]["pointer"] == f"/uncertainty/{name}"


@pytest.mark.parametrize("intercept", [True, False])
def test_inflation_along_the_path(api, intercept):
    data, lambdas = make(weights=True), [0, 30, 1]
    options = {"penalty_factors": [0, 1, 1, 2, 3], "intercept": intercept}
    found = api.cv(data, lambdas, include=["path", "vif"], **options)["path"]["vif"]
    for own, penalty in zip(found, lambdas, strict=True):
        dense = Dense(data, penalty, **options)
        alone = dense.noise / (data["weights"] @ (data["X"] - intercept * dense.model.means) ** 2)
        assert_close(own, dense.sampling.diagonal()[1:] / alone, 1e-9)


@pytest.mark.parametrize("family", FAMILIES)
def test_unpenalised_inflation_is_the_inverse_correlation(api, family):
    data = make(family)
    (found,) = api.path(with_column(data, [7] * 60), [0], family=family, include=["vif"])["vif"]
    chances = expit(oracle.fit(data, 0, family).predictor(data))
    covariance = np.cov(
        data["X"].T, aweights=chances * (1 - chances) if family == "binomial" else None
    )
    assert_close(found[:5], np.linalg.inv(covariance).diagonal() * covariance.diagonal(), 1e-6)
    assert found[5] is None


def test_two_classes_inflate_alike_in_either_family(api):
    data = make("binomial")
    two = api.path(data, [1, 0], family="binomial", include=["vif"])["vif"]
    assert_close(api.path(data, [2, 0], family="multinomial", include=["vif"])["vif"], two, 1e-5)


@pytest.mark.parametrize(
    ("options", "at"),
    [
        ({"include": ["vif"]}, "/include/0"),
        ({"include": ["path", "curves"]}, "/include/1"),
        ({"level": 95}, "/level"),
    ],
)
def test_refusals(api, options, at):
    assert api.refusal("cv", make(), **options)["errors"][0]["pointer"] == at


def coverage(api, n, p, penalty, draw):
    """Of coefficient intervals, of ±1.96 standard errors, and of prediction intervals. Each of the
    targets is a replicate."""
    rng, replicates = np.random.default_rng(0), 1000
    X = rng.normal(size=(n + 100, p)) + rng.normal(size=(n + 100, 1))
    X /= X[:n].std(axis=0)
    truth = draw(rng, (replicates, p))
    y = X @ truth.T + rng.normal(size=(n + 100, replicates))
    answer = api.fit({"X": X[:n], "y": y[:n]}, penalty, family="mgaussian", save=True, **ASKED)
    found, (lower, upper) = answer["inference"], intervals(api, answer, {"X": X[n:]})
    errors = abs(truth - answer["model"]["coefficients"]) / found["standard_errors"]
    covered = (found["lower"] < truth) & (truth < found["upper"]), errors < 1.96
    return [100 * hits.mean() for hits in (*covered, (lower < y[n:]) & (y[n:] < upper))]


def from_the_prior(rng, shape):
    return rng.normal(0, 20**-0.5, shape)


def one_large(_, shape):
    return np.eye(1, shape[1]).repeat(shape[0], axis=0) * 2


@pytest.mark.parametrize(
    ("n", "p", "penalty", "draw", "documented"),
    [
        (50, 10, 0, from_the_prior, [95.2, 94.5, 95.0]),
        (50, 10, 20, from_the_prior, [95.0, 84.1, 95.0]),
        (50, 10, 20, one_large, [89.0, 81.6, 95.9]),
        (30, 60, 20, from_the_prior, [74.1, 52.4, 89.3]),
    ],
)
def test_coverage_is_as_documented(api, n, p, penalty, draw, documented):
    assert coverage(api, n, p, penalty, draw) == pytest.approx(documented, abs=0.1)
