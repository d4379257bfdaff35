"""A saved model's report."""

import numpy as np

from ridged.charts import report
from ridged.operations.context import Context
from ridged.operations.replies import Reply
from ridged.operations.served import Served

_HEADERS = {"content-security-policy": report.POLICY, "x-content-type-options": "nosniff"}


def run(_: bytes, context: Context) -> Reply:
    served = Served.of(context)
    with np.errstate(all="ignore"):  # an imported document may hold numbers of any size
        page = report.page(served.document.model_copy(update=served.ref._asdict()))
    return Reply(page.encode(), "text/html", _HEADERS)
