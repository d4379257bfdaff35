"""How well a model predicts some rows."""

from ridged.schemas.arrays import Grid
from ridged.schemas.base import Answer


class RegressionMetrics(Answer):
    n: int
    """The rows that count."""
    mse: float
    rmse: float
    mae: float
    r2: float | None
    """Null for a constant target."""
    standard_error: float | None
    """Of `mse`. Null for one row."""


class MgaussianMetrics(RegressionMetrics):
    """`mse`, `mae` and `r2` are means over the targets."""

    per_target: list[RegressionMetrics]


class Confusion(Answer):
    """The total weight of the rows with each outcome."""

    true_positive: float
    false_positive: float
    true_negative: float
    false_negative: float


class ClassMetrics(Answer):
    n: int
    """The rows that count."""
    log_loss: float
    misclassification: float
    """Total cost over total weight."""
    brier: float
    standard_error: float | None
    """Of `log_loss`. Null for one row."""


class BinomialMetrics(ClassMetrics):
    auc: float | None
    """Null unless both classes are present."""
    confusion: Confusion


class MultinomialMetrics(ClassMetrics):
    confusion: Grid
    """Total weight, with a row per true class and a column per predicted one."""
