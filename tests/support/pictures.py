"""Ask for pictures, and read them."""

from xml.etree import ElementTree

import numpy as np

from tests.support.calls import JSON, dumps

SVG, PNG, VEGA_LITE = "image/svg+xml", "image/png", "application/vnd.vegalite.v6+json"

# Names that mean something to HTML, XML, Jinja, JavaScript or Vega.
AWKWARD = ["<script>x</script>", "a.b[0]", "__proto__", "'+datum.x+\"\\", "{{ 7*7 }}", "&amp; λ"]


def picture(client, operation, request, accept=SVG):
    headers = JSON | {"accept": accept}
    response = client.post(f"/v1/{operation}", content=dumps(request), headers=headers)
    assert response.status_code == 200, response.text[:500]
    assert response.headers["content-type"] == accept
    return response


def texts(svg):
    """Every line of text, from SVG that must be well formed."""
    return [text for text in ElementTree.fromstring(svg).itertext() if text.strip()]


def rows_of(spec):
    """The data of each layer."""
    return [layer["data"]["values"] for layer in spec["layer"]]


def request_for(family, names=("a", "b", "c"), n=60):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, len(names)))
    signal = 3 * X[:, 0] + rng.normal(size=n)
    y = {
        "gaussian": signal,
        "mgaussian": np.column_stack([signal, X[:, -1] - signal]),
        "binomial": np.array(["no", "<b>yes"])[(signal > 0) * 1],
        "multinomial": np.array(["constructor", "mid", "<b>top"])[np.digitize(signal, [-1, 1])],
    }[family]
    return {"data": {"X": X, "y": y.tolist(), "feature_names": list(names)}, "family": family}
