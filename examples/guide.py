"""Write docs/guide.md and its pictures from the answers of a running ridged.

python examples/guide.py [--url http://localhost:8000] [--docs docs]
"""

import argparse
import json
from pathlib import Path
from string import Template

import httpx
import numpy as np

HERE = Path(__file__).parent

# A wine's score from readings that mostly follow two things: ripeness, and time in oak.
READINGS = {
    # name: (loading on ripeness, loading on oak, true effect on the score)
    "sugar": (1, 0, 0.9),
    "alcohol": (1, 0, 0.7),
    "density": (1, 0, 0.5),
    "glycerol": (1, 0, 0.4),
    "acidity": (-1, 0, -0.8),
    "tannin": (0, 1, 0.8),
    "colour": (0.3, 1, 0.5),
    "phenols": (0, 1, 0.6),
    "vanillin": (0, 1, 0.3),
    "sulphites": (0, -1, -0.4),
}
NOISE = 2.5

CURVE = {"target": {"kind": "legendre", "degree": 10}, "noise_variance": 0.25, "runs": 2000}
FITS = CURVE | {
    "sample_sizes": [30],
    "learners": [{"degree": 2}, {"degree": 10}, {"degree": 10, "lambda": 1}],
    "examples": 5,
}
MAP = {
    "sample_sizes": [20, 30, 40, 60, 80, 120],
    "noise_variances": [0, 0.25, 0.5, 1, 2],
    "target_degrees": [20],
    "runs": 500,
}
TRADE_OFF = CURVE | {
    "sample_sizes": [30],
    "learners": [{"degree": 10, "lambda": round(10 ** (k / 3), 3)} for k in range(-6, 7)],
}


def wines(count, seed):
    rng = np.random.default_rng(seed)
    table = np.array(list(READINGS.values()))
    readings = rng.normal(size=(count, 2)) @ table[:, :2].T
    readings += 0.25 * rng.normal(size=readings.shape)
    scores = 85 + readings @ table[:, 2] + NOISE * rng.normal(size=count)
    columns = dict(zip(READINGS, readings.T.round(2).tolist(), strict=True))
    return {"columns": columns | {"score": scores.round(1).tolist()}, "target": "score"}


class Service:
    def __init__(self, client, pictures):
        self.client, self.pictures = client, pictures

    def ask(self, operation, request, accept="application/json"):
        response = self.client.post(f"/v1/{operation}", json=request, headers={"accept": accept})
        return response.raise_for_status()

    def draw(self, name, operation, request):
        """Saves the picture, and returns the answer that it shows."""
        picture = self.ask(operation, request, "image/svg+xml")
        (self.pictures / f"{name}.svg").write_bytes(picture.content)
        return self.ask(operation, request).json()


def simulated(service):
    simple, wild, tamed = service.draw("fits", "studies/bias-variance", FITS)["results"]
    service.draw("overfitting", "studies/overfitting", MAP)
    sweep = service.draw("trade-off", "studies/bias-variance", TRADE_OFF)["results"]
    best = min(sweep, key=lambda result: result["e_out"])
    fields = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in FITS.items())
    return {
        "fits_request": "{" + ",\n ".join(fields) + "}",
        "simple_in": simple["e_in"],
        "simple_out": simple["e_out"],
        "wild_in": wild["e_in"],
        "wild_out": wild["e_out"],
        "tamed_out": tamed["e_out"],
        "best_lambda": best["learner"]["lambda"],
        "best_out": best["e_out"],
    }


def measured(service):
    data, test = wines(30, seed=1), wines(5000, seed=2)
    grid = {"data": data, "grid": {"min": 0.01, "max": 1000, "count": 41}}
    service.draw("trace", "path", grid)
    best = service.draw("cv", "cv", grid | {"test": test})
    fits = {
        "Least squares": service.ask("fit", {"data": data, "test": test, "lambda": 0}).json(),
        "`lambda_min`": best,
        "`lambda_1se`": service.ask("cv", grid | {"test": test, "select": "1se"}).json(),
    }
    return {"comparison": "\n".join(row(*each) for each in fits.items()), "noise": NOISE**2}


def row(name, fit):
    model, truth = fit["model"], np.array(list(READINGS.values()))[:, 2]
    wrong = int((model["coefficients"] * truth < 0).sum())
    numbers = model["lambda"], model["df"], wrong, fit["training"]["mse"], fit["test"]["mse"]
    return f"| {name} | {' | '.join(map(written, numbers))} |"


def written(value):
    return value if isinstance(value, str) else f"{float(f'{value:.3g}'):,.10g}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", default="http://localhost:8000")
    parser.add_argument("--docs", type=Path, default=HERE.parent / "docs")
    options = parser.parse_args()
    (pictures := options.docs / "pictures").mkdir(parents=True, exist_ok=True)
    with httpx.Client(base_url=options.url, timeout=300, trust_env=False) as client:
        service = Service(client, pictures)
        values = simulated(service) | measured(service)
    template = Template((HERE / "guide.template.md").read_text("utf-8"))
    text = template.substitute({name: written(value) for name, value in values.items()})
    (options.docs / "guide.md").write_text(text, "utf-8")


if __name__ == "__main__":
    main()
