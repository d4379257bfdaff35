"""Names and numbers as a reader sees them."""


def shown(name: str, most: int = 24) -> str:
    """On one line, without what XML forbids, and cut in the middle: names differ at both ends."""
    if len(name) > most:
        name = f"{name[: most // 2]}…{name[1 - (most + 1) // 2 :]}"
    return "".join(letter if letter.isprintable() else " " for letter in name)


def figure(value: float, digits: int = 3) -> str:
    if 10**digits <= abs(value) < 1e7:
        text = f"{value:,.0f}"
    else:
        text = f"{value + 0.0:,.{digits}g}".replace("e+", "e").replace("e0", "e")
    return text.replace("e-0", "e-").replace("-", "−")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


METRICS = {
    "n": "Rows",
    "mse": "Mean squared error",
    "rmse": "Root mean squared error",
    "mae": "Mean absolute error",
    "r2": "R²",
    "log_loss": "Log loss",
    "misclassification": "Misclassification",
    "brier": "Brier score",
    "auc": "Area under the ROC curve",
}
