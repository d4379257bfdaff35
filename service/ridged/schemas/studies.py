"""The simulation studies: their requests, their answers and their examples."""

from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from ridged.schemas.arrays import Vector
from ridged.schemas.base import FIRST_FAULT, Answer, Request, Seed, Warning, refusal
from ridged.schemas.examples import Examples

# These bounds keep one run's memory small, and the fourth powers of errors finite.
Degree = Annotated[int, Field(ge=0, le=100)]
Penalty = Annotated[float, Field(ge=0, le=1e100)]
NoiseVariance = Annotated[float, Field(ge=0, le=1e30)]
Coefficient = Annotated[float, Field(ge=-1e30, le=1e30)]
Runs = Annotated[int, Field(ge=2, le=100_000_000)]
_AXIS = Field(min_length=1, max_length=200, fail_fast=True)
SampleSizes = Annotated[list[Annotated[int, Field(ge=1, le=100_000)]], _AXIS]


class SineTarget(Request):
    """sin(πx)."""

    kind: Literal["sine"]


class LegendreTarget(Request):
    """Σ aₖLₖ(x) / √Σ 1/(2k + 1), with standard normal aₖ drawn once from the seed."""

    kind: Literal["legendre"]
    degree: Degree


class PolynomialTarget(Request):
    """c₀ + c₁x + c₂x² + …"""

    kind: Literal["polynomial"]
    coefficients: Annotated[list[Coefficient], Field(min_length=1, max_length=101), FIRST_FAULT]
    """Of the powers of x, the constant first."""


class LinearTarget(Request):
    """βᵀx for standard normal features. β is drawn once from the seed and scaled to E f² = 1."""

    kind: Literal["linear"]
    features: int = Field(ge=1, le=200)
    correlation: float = Field(0, ge=0, lt=1)
    """Between every pair of features."""


def _kind(value: Any) -> str:
    return f"<{value.get('kind') if isinstance(value, dict) else getattr(value, 'kind', None)}>"


StudyTarget = Annotated[
    Annotated[SineTarget, Tag("<sine>")]
    | Annotated[LegendreTarget, Tag("<legendre>")]
    | Annotated[PolynomialTarget, Tag("<polynomial>")]
    | Annotated[LinearTarget, Tag("<linear>")],
    Discriminator(
        _kind,
        custom_error_type="refused",
        custom_error_message='Expected a `kind` of "sine", "legendre", "polynomial" or "linear".',
        custom_error_context={"place": ("kind",)},
    ),
]


class StudyLearner(Request):
    """Ridge on unscaled Legendre polynomials, or on a linear target's features and a constant."""

    degree: Degree | None = None
    """Required, except for a linear target."""
    lambda_: Penalty = Field(0, alias="lambda")
    """0 is the limit of the path: the least-squares fit of least penalty."""
    penalize_intercept: bool = False
    epochs: Annotated[int, Field(ge=0, le=10_000_000)] | None = None
    """Stop gradient descent from zero after this many steps, instead of at the minimum."""
    learning_rate: Annotated[float, Field(gt=0, le=1e6)] | None = None
    """With `epochs`: a step is this times the gradient of (squared errors + penalty) / n."""

    @model_validator(mode="after")
    def _whole_schedule(self) -> Self:
        if (self.epochs is None) != (self.learning_rate is None):
            absent = "epochs" if self.epochs is None else "learning_rate"
            raise refusal("Early stopping needs both `epochs` and `learning_rate`.", absent)
        return self


class BiasVarianceRequest(Request):
    """Several sample sizes make learning curves, and several λ the trade-off curve."""

    target: StudyTarget
    noise_variance: NoiseVariance = 0
    """Of the normal noise that is added to each y."""
    sample_sizes: SampleSizes
    learners: Annotated[list[StudyLearner], _AXIS]
    """At one sample size, all see the same samples."""
    runs: Runs = 100_000
    """How many samples to draw at each size."""
    examples: int = Field(0, ge=0, le=1000)
    """How many of the runs to show, with their points, fitted curves and errors."""
    seed: Seed = 0

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        linear = self.target.kind == "linear"
        for index, learner in enumerate(self.learners):
            if linear != (learner.degree is None):
                needless = "A linear target's learners use its features. Remove `degree`."
                message = needless if linear else "Give the degree of the polynomial to fit."
                raise refusal(message, "learners", index, "degree")
        if self.examples > self.runs:
            raise refusal("Examples are taken from the runs. Ask for at most `runs`.", "examples")
        return self


class OverfittingRequest(Request):
    """There is a cell for every combination of sample size, noise variance and target degree."""

    sample_sizes: SampleSizes
    noise_variances: Annotated[list[NoiseVariance], _AXIS]
    target_degrees: Annotated[list[Degree], _AXIS]
    """Every run draws a new Legendre target of each degree."""
    simple_degree: Degree = 2
    complex_degree: Degree = 10
    lambda_: Penalty = Field(0, alias="lambda")
    """The complex learner's penalty. The simple one stays least squares, as the yardstick."""
    runs: Runs = 2000
    """How many samples to draw for each cell."""
    seed: Seed = 0

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.simple_degree > self.complex_degree:
            raise refusal("It is greater than `complex_degree`. Swap them.", "simple_degree")
        return self


class LearnerSettings(Answer):
    """A learner as it was asked for, with its defaults."""

    degree: int | None
    lambda_: float = Field(alias="lambda")
    penalize_intercept: bool
    epochs: int | None
    learning_rate: float | None


class MonteCarloErrors(Answer):
    """Standard errors over the runs. Both kinds of noise are exact."""

    bias_squared: float
    variance: float
    e_in: float
    e_out: float


class HypothesisCurves(Answer):
    """Functions on [−1, 1], with a value for each `x`."""

    x: Vector
    target: Vector
    best: Vector
    """The learner's best approximation of the target."""
    mean: Vector
    """The mean of the fitted hypotheses."""
    lower: Vector
    """The mean less their standard deviation."""
    upper: Vector
    """The mean plus their standard deviation."""


class ExampleRun(Answer):
    """One run. For a linear target it has only its coefficients and errors."""

    x: Vector | None = None
    y: Vector | None = None
    fitted: Vector | None = None
    """The hypothesis at the `x` of `curves`."""
    coefficients: Vector
    """On the learner's terms, the constant first."""
    e_in: float
    e_out: float


class BiasVarianceResult(Answer):
    """One learner at one sample size. e_out = bias_squared + variance + noise."""

    n: int
    learner: LearnerSettings
    bias_squared: float
    """The mean over x of (mean hypothesis − target)². It includes the deterministic noise."""
    variance: float
    """The mean over x and the runs of (hypothesis − mean hypothesis)²."""
    noise: float
    """The stochastic noise: `noise_variance`."""
    deterministic_noise: float
    """The mean over x of (best approximation − target)²."""
    e_in: float
    """The mean squared error on the sample, without the penalty."""
    e_out: float
    """The expected squared error on a new point, noise included."""
    standard_errors: MonteCarloErrors
    curves: HypothesisCurves | None
    """Null for a linear target."""
    examples: list[ExampleRun]


class BiasVarianceAnswer(Answer):
    runs: int
    target_coefficients: Vector
    """On the learners' terms, the constant first: Legendre polynomials, or the features."""
    results: list[BiasVarianceResult]
    """By sample size and then by learner, in the order sent."""
    warnings: list[Warning]


class OverfittingCell(Answer):
    """E_out(complex) − E_out(simple) over the runs. Above 0, the complex learner overfits."""

    n: int
    noise_variance: float
    target_degree: int
    mean: float
    standard_error: float
    """Of the mean."""
    median: float
    """Steadier than the mean, which a few runs rule when points are few."""


class OverfittingAnswer(Answer):
    simple_degree: int
    complex_degree: int
    lambda_: float = Field(alias="lambda")
    runs: int
    cells: list[OverfittingCell]
    """By sample size, then noise variance, then target degree, in the order sent."""
    warnings: list[Warning]


_NOISY_CURVE = {"target": {"kind": "legendre", "degree": 10}, "noise_variance": 0.25, "runs": 1000}
_MAP = {"sample_sizes": [80, 120], "noise_variances": [0.1, 1], "target_degrees": [20]}

BIAS_VARIANCE: Examples = {
    "Two points of a sine: a constant, a line and a penalised line": {
        "target": {"kind": "sine"},
        "sample_sizes": [2],
        "learners": [
            {"degree": 0},
            {"degree": 1},
            {"degree": 1, "lambda": 0.1, "penalize_intercept": True},
        ],
        "examples": 5,
    },
    "Learning curves of a simple and a complex model": {
        **_NOISY_CURVE,
        "sample_sizes": [60, 80, 120, 200],
        "learners": [{"degree": 2}, {"degree": 10}],
    },
    "The trade-off over λ, with 45 features and 50 rows": {
        "target": {"kind": "linear", "features": 45},
        "noise_variance": 0.25,
        "sample_sizes": [50],
        "learners": [{"lambda": penalty} for penalty in (0.1, 1, 10, 100, 1000)],
        "runs": 200,
    },
    "Early stopping": {
        **_NOISY_CURVE,
        "sample_sizes": [20],
        "learners": [{"degree": 10, "epochs": 10**k, "learning_rate": 0.05} for k in range(5)],
    },
}
OVERFITTING: Examples = {
    "Degree 10 against degree 2": _MAP,
    "The same with a penalty": {**_MAP, "lambda": 1},
}
