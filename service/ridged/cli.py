"""The `ridged` command, and the only place that reads settings.

Commands import the service themselves, so that workers can start importing first.
"""

import gc
import json
from contextlib import closing
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import PositiveInt, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from ridged.errors import RidgedError
from ridged.jobs import nursery
from ridged.schemas.limits import Limits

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
    allowed_hosts: Annotated[list[str], NoDecode] = []
    allow_unauthenticated: bool = False

    @field_validator("allowed_hosts", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        return value.replace(",", " ").split() if isinstance(value, str) else value


@app.command()
def serve(
    host: Annotated[str | None, typer.Option(help="Address to listen on; 127.0.0.1.")] = None,
    port: Annotated[int | None, typer.Option(help="Port to listen on; 8000.", max=65535)] = None,
    workers: Annotated[int | None, typer.Option(help="Fits that run at once; 2.")] = None,
) -> None:
    """Start the service. Other settings are RIDGED_* environment variables."""
    settings = _settings(host=host, port=port, workers=workers)
    if not (_is_loopback(settings.host) or settings.allow_unauthenticated):
        raise typer.BadParameter(
            f"Anyone who can reach {settings.host} could use the service. "
            "If that is meant, set RIDGED_ALLOW_UNAUTHENTICATED=true."
        )
    nursery.start()
    gc.disable()  # importing makes objects that live for ever
    import uvicorn

    from ridged.api.app import create_app
    from ridged.store import Store
    from ridged.store.records import Location

    location = Location(str(settings.home.expanduser().resolve()))
    try:
        with closing(Store(location)) as store:
            store.start()
    except (RidgedError, OSError) as error:
        raise typer.BadParameter(str(error), param_hint="RIDGED_HOME") from None
    # Browsers send a request for 0.0.0.0 to loopback, so a wildcard is never a name to answer to.
    own = [] if settings.host in ("0.0.0.0", "::") else [settings.host]
    service = create_app(
        Limits.model_validate(settings.model_dump()),
        location,
        workers=settings.workers,
        hosts=[*own, *settings.allowed_hosts],
    )
    gc.freeze()
    gc.enable()
    uvicorn.run(
        service,
        host=settings.host,
        port=settings.port,
        ws="none",
        access_log=False,
        proxy_headers=False,
        timeout_graceful_shutdown=10,
    )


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


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
