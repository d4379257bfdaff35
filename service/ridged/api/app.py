"""Assemble the application."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI

from ridged.api import (
    computing,
    datasets,
    explorer,
    jobs,
    models,
    predictions,
    problems,
    reports,
    service,
)
from ridged.api.access import ByKey, ByOrigin
from ridged.api.bodies import Buffers
from ridged.api.gate import Gate
from ridged.api.journal import Journal
from ridged.api.openapi import add_schemas
from ridged.api.shortcut import Shortcut
from ridged.jobs.crew import Crew
from ridged.jobs.handlers import JobRequest
from ridged.operations import ON_A_MODEL, OPERATIONS
from ridged.schemas.catalogue import Promotion
from ridged.schemas.limits import Limits
from ridged.schemas.problems import Problem
from ridged.store import Store
from ridged.store.records import Location

_DESCRIPTION = """\
Exact ridge and ridge-logistic regression. Open an operation, pick an example and press Execute.

λ is the textbook one: the fit minimises Σ w·(y − ŷ)² + λ Σ b², or −Σ w·log L + λ Σ b², with b the
coefficients per standard deviation.
"""


def create_app(
    limits: Limits,
    location: Location,
    *,
    workers: int = 1,
    job_workers: int = 1,
    hosts: Sequence[str] = (),
    owners_by_key: Mapping[str, str] | None = None,
    log_requests: bool = False,
) -> FastAPI:
    """`hosts` are the names that it answers to besides loopback's, if it has no keys."""
    journal = Journal(logged=log_requests)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Any]]:
        with closing(Store(location, limits.max_stored_bytes)) as store:
            store.start()
            crew = Crew(store, limits, workers, job_workers)
            async with journal.flushing(), crew.at_work():
                yield {
                    "store": store,
                    "crew": crew,
                    "journal": journal,
                    "buffers": Buffers(),
                    "limits": limits,
                    "small": limits.small(),
                }
                await journal.settle()

    app = FastAPI(
        title="ridged",
        version=version("ridged"),
        description=_DESCRIPTION,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        swagger_ui_oauth2_redirect_url=None,
    )
    problems.install(app)
    app.include_router(computing.router)
    app.include_router(datasets.router)
    app.include_router(models.router)
    app.include_router(predictions.router)
    app.include_router(jobs.router)
    app.include_router(reports.router)
    app.include_router(service.router)
    explorer.install(app)
    requests = [operation.request for operation in (OPERATIONS | ON_A_MODEL).values()]
    add_schemas(app, [JobRequest, Problem, Promotion, *requests])
    access = ByKey(owners_by_key) if owners_by_key else ByOrigin(hosts)
    # Outside Starlette's own layers, which `add_middleware` would leave on a prediction's path.
    app.middleware_stack = Gate(Shortcut(app.build_middleware_stack()), access, journal)
    return app
