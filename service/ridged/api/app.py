"""Assemble the application."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, closing
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi_swagger import patch_fastapi
from starlette.requests import ClientDisconnect

from ridged.api import computing, datasets, models, predictions, problems, reports, service
from ridged.api.openapi import add_schemas
from ridged.api.origins import LOOPBACK, SameOriginOnly
from ridged.api.shortcut import PredictionShortcut
from ridged.jobs.pool import Pool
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
_EXPLORER = {"tryItOutEnabled": True, "displayRequestDuration": True, "validatorUrl": None}


def create_app(
    limits: Limits, location: Location, *, workers: int = 1, hosts: Sequence[str] = ()
) -> FastAPI:
    """`hosts` are the names that it answers to besides loopback's."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Any]]:
        with closing(Store(location)) as store:
            store.start()
            with closing(Pool(workers, limits, location)) as pool:
                yield {"pool": pool, "store": store, "limits": limits, "small": limits.small()}

    app = FastAPI(
        title="ridged",
        version=version("ridged"),
        description=_DESCRIPTION,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        swagger_ui_oauth2_redirect_url=None,
        exception_handlers={ClientDisconnect: _nobody_listens},
    )
    app.add_middleware(PredictionShortcut)
    app.add_middleware(SameOriginOnly, hosts=[*LOOPBACK, *hosts])
    problems.install(app)
    app.include_router(computing.router)
    app.include_router(datasets.router)
    app.include_router(models.router)
    app.include_router(predictions.router)
    app.include_router(reports.router)
    app.include_router(service.router)
    patch_fastapi(app, title="ridged", swagger_ui_parameters=_EXPLORER)
    requests = [operation.request for operation in (OPERATIONS | ON_A_MODEL).values()]
    add_schemas(app, [Problem, Promotion, *requests])
    return app


async def _nobody_listens(_: Request, __: ClientDisconnect) -> Response:
    return Response(status_code=499)
