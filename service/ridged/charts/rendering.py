"""A specification as bytes."""

import orjson

from ridged.charts.grammar import Spec

SVG = "image/svg+xml"
PNG = "image/png"
VEGA_LITE = "application/vnd.vegalite.v6+json"
MEDIA_TYPES = (PNG, SVG, VEGA_LITE)  # the explorer can show the first


def rendered(spec: Spec, media_type: str) -> bytes:
    document = orjson.dumps(spec, option=orjson.OPT_SERIALIZE_NUMPY)
    if media_type == VEGA_LITE:
        return document
    import vl_convert  # it starts a JavaScript engine

    svg = vl_convert.vegalite_to_svg(document.decode(), vl_version="6.4", allowed_base_urls=[])
    return svg.encode() if media_type == SVG else vl_convert.svg_to_png(svg, scale=2)
