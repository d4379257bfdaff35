"""The renderers that draw an operation's answer."""

from collections.abc import Callable
from typing import Any

from ridged.charts import bias_variance, overfitting, trace, validation
from ridged.charts.grammar import Spec, finished
from ridged.charts.rendering import MEDIA_TYPES, rendered
from ridged.operations.replies import Reply


def _drawing(chart: Callable[[Any, Any], Spec]) -> dict[str, Callable[[Any, str, Any], Reply]]:
    def draw(answer: Any, media_type: str, request: Any) -> Reply:
        return Reply(rendered(finished(chart(answer, request)), media_type), media_type)

    return dict.fromkeys(MEDIA_TYPES, draw)


PATH = _drawing(lambda answer, request: trace.of_path(answer, request.against))
CV = _drawing(lambda answer, _: validation.of_cv(answer))
LEARNING_CURVE = _drawing(lambda answer, _: validation.of_learning_curve(answer))
BIAS_VARIANCE = _drawing(lambda answer, _: bias_variance.chart(answer))
OVERFITTING = _drawing(lambda answer, _: overfitting.chart(answer))
