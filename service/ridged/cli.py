"""The `ridged` command, and the only place that reads settings.

Commands import the service themselves, so that workers can start importing first.
"""

import gc
import json
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from pydantic import Field, NonNegativeInt, PositiveInt, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from ridged.errors import RidgedError
from ridged.jobs import logs, nursery
from ridged.schemas.limits import Limits

if TYPE_CHECKING:
    from ridged.store.records import Location

_OWNER_AND_KEY = re.compile(r"([\w.@-]{1,64}):([!-~]+)")

app = typer.Typer(
    help="Exact ridge and ridge-logistic regression as a REST service.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(env_prefix="RIDGED_", env_ignore_empty=True)

    home: Path = Path("~/.ridged")
    host: str = "127.0.0.1"
    port: int = 8000
    workers: PositiveInt = 2
    job_workers: NonNegativeInt = 1
    drain_seconds: NonNegativeInt = 25
    log_requests: bool = True
    database_url: str | None = Field(None, repr=False)
    blob_url: str | None = Field(None, repr=False)
    blob_cache_bytes: NonNegativeInt = 2**34
    dask_scheduler: str | None = None
    api_keys: Annotated[dict[str, str], NoDecode] = Field({}, repr=False)  # each key's owner
    allowed_hosts: Annotated[list[str], NoDecode] = []
    allow_unauthenticated: bool = False

    @field_validator("allowed_hosts", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("api_keys", mode="before")
    @classmethod
    def _pair(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        owners: dict[str, str] = {}
        for place, entry in enumerate(value.strip().removesuffix(",").split(","), 1):
            if not (pair := _OWNER_AND_KEY.fullmatch(entry.strip())):
                raise ValueError(f"entry {place} is not owner:key, as in ana:3f9c…,ben:71d0…")
            if owners.setdefault(pair[2], pair[1]) != pair[1]:
                raise ValueError(f"entry {place} has another owner's key. Give each their own")
        return owners

    def limits(self) -> Limits:
        return Limits.model_validate(self.model_dump())

    def location(self) -> Location:
        from ridged.store.records import Location

        home = str(self.home.expanduser().resolve())
        return Location(
            home, self.database_url, self.blob_url, self.blob_cache_bytes, self.dask_scheduler
        )


@app.command()
def serve(
    host: Annotated[str | None, typer.Option(help="Address to listen on; 127.0.0.1.")] = None,
    port: Annotated[int | None, typer.Option(help="Port to listen on; 8000.", max=65535)] = None,
    workers: Annotated[int | None, typer.Option(help="Fits that run at once; 2.")] = None,
) -> None:
    """Start the service. Other settings are RIDGED_* environment variables."""
    settings = _settings(host=host, port=port, workers=workers)
    if not (_is_loopback(settings.host) or settings.api_keys or settings.allow_unauthenticated):
        raise typer.BadParameter(
            f"Anyone who can reach {settings.host} could use the service. "
            "Set RIDGED_API_KEYS or, if that is meant, RIDGED_ALLOW_UNAUTHENTICATED=true."
        )
    nursery.start()
    gc.disable()  # importing makes objects that live for ever
    import uvicorn

    from ridged.api.app import create_app

    location = _start(settings)
    # Browsers send a request for 0.0.0.0 to loopback, so a wildcard is never a name to answer to.
    own = [] if settings.host in ("0.0.0.0", "::") else [settings.host]
    service = create_app(
        settings.limits(),
        location,
        workers=settings.workers,
        hosts=[*own, *settings.allowed_hosts],
        job_workers=settings.job_workers,
        owners_by_key=settings.api_keys,
        log_requests=settings.log_requests,
    )
    gc.freeze()
    gc.enable()
    uvicorn.run(
        service,
        host=settings.host,
        port=settings.port,
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=settings.drain_seconds,
    )


@app.command()
def worker(
    workers: Annotated[int | None, typer.Option(help="Jobs that run at once; 1.", min=1)] = None,
) -> None:
    """Run jobs, apart from the API. Give it the server's store and limits."""
    settings = _settings(job_workers=workers)
    nursery.start()
    import asyncio

    from ridged.jobs.crew import run_jobs_until_stopped
    from ridged.store import Store

    with closing(Store(_start(settings), settings.max_stored_bytes)) as store:
        asyncio.run(run_jobs_until_stopped(store, settings.limits(), settings.job_workers or 1))


@app.command()
def backup(file: Annotated[Path, typer.Argument(help="The tar file to write.")]) -> None:
    """Copy all datasets, models and jobs to a file. The service may be running."""
    from ridged.store.backup import back_up

    with _reported():
        back_up(_settings().location(), file)


@app.command()
def restore(file: Annotated[Path, typer.Argument(help="A file that backup wrote.")]) -> None:
    """Make a store from a backup, in a RIDGED_HOME that holds none."""
    from ridged.store.backup import restore

    with _reported():
        restore(_settings().location(), file)


@app.command()
def openapi() -> None:
    """Print the OpenAPI document."""
    from ridged.api.app import create_app
    from ridged.store.records import Location

    document = create_app(Limits(), Location("")).openapi()  # never started, so nothing is stored
    typer.echo(json.dumps(document, indent=2, ensure_ascii=False))


def _settings(**options: Any) -> Settings:
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        details = error.errors()[0]
        name = f"RIDGED_{str(details['loc'][0]).upper()}"
        raise typer.BadParameter(f"{details['msg']}.", param_hint=name) from None


def _start(settings: Settings) -> Location:
    """Set up the log and the store."""
    from ridged.store import Store

    logs.configure()
    with _reported(), closing(Store(settings.location())) as store:
        try:
            store.start()
        except RidgedError:
            raise
        except OSError as error:
            raise typer.BadParameter(str(error), param_hint="RIDGED_HOME") from None
        except Exception as error:  # a driver's message may quote the URL, password and all
            raise typer.BadParameter(
                f"The store cannot be opened ({type(error).__name__}). Check RIDGED_HOME, "
                "RIDGED_BLOB_URL and RIDGED_DATABASE_URL, whose user must be able to create tables."
            ) from None
    return store.location


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except (RidgedError, OSError) as error:
        raise typer.BadParameter(str(error)) from None


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
