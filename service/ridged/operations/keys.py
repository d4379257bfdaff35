"""What a method of validation needs to know of each row: its fold, its group or its time."""

from ridged.compute.arrays import Indices
from ridged.schemas.validation import GivenFolds, GroupFolds, Method, TimeSeries
from ridged.tables.columns import Column, Labels
from ridged.tables.frames import Frame, Site
from ridged.tables.observations import Observations
from ridged.tables.times import time_ranks


def key_columns(method: Method | None, frame: Frame) -> dict[str, str]:
    """The columns that the method names, each with the pointer that names it."""
    return {given: at for given, at in _sources(method, frame) if isinstance(given, str)}


def keys_of(method: Method | None, observations: Observations, rows: Indices) -> Labels | None:
    sources = _sources(method, observations.frame)
    columns = [_per_row(given, at, observations, rows) for given, at in sources]
    if not isinstance(method, TimeSeries):
        return columns[0][0] if columns else None
    ranks = time_ranks(columns) if columns else rows.searchsorted(rows)
    return Labels(ranks, range(ranks.max() + 1))


def _sources(method: Method | None, frame: Frame) -> list[tuple[Column | str, str]]:
    if isinstance(method, GivenFolds):
        return [(method.folds, "/validation/folds")]
    if isinstance(method, GroupFolds):
        return [(method.groups, "/validation/groups")]
    if not isinstance(method, TimeSeries) or method.order is None:
        return []
    order, at = method.order, "/validation/order"
    if not isinstance(order, list):
        return [(order, at)]
    if order[0] in frame.names or len(order) <= min(3, frame.rows - 1):
        return [(name, f"{at}/{index}") for index, name in enumerate(order)]
    return [(Labels.of(order), at)]


def _per_row(
    given: Column | str, at: str, observations: Observations, rows: Indices
) -> tuple[Labels, Site]:
    """The values of `rows` in a named column, or in a list with one for each row sent."""
    frame, site = observations.frame, Site.array(at)
    if isinstance(given, str):
        site, given = frame.site(given)._replace(column=at), frame.labels(given)
    elif len(given) != frame.rows:
        if len(given) != len(observations.rows):
            raise site.refusal(
                f"There are {len(given):,} values for {len(observations.rows):,} rows. "
                "Give one per row."
            )
        rows = observations.rows.searchsorted(rows)  # it has only those that `where` keeps
    labels = given.take(rows).as_labels()
    if labels.missing.any():
        message = "Validation needs a value for this row. Give it one."
        raise site.refusal(message, rows[labels.missing.argmax()])
    return labels, site
