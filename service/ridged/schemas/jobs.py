"""Computing calls that outlive their connection."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from ridged.schemas.base import Answer
from ridged.schemas.catalogue import Page
from ridged.schemas.problems import Fault


class JobError(Answer):
    code: str = Field(examples=["separation"])
    detail: str
    errors: list[Fault]


class Job(Answer):
    id: str = Field(examples=["job_0663a1f0c2b7e45d19c0a7be31"])
    operation: str = Field(examples=["cv"])
    status: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    progress: float = Field(ge=0, le=1)
    """An estimate of the share that is done. It is 1 only once the job has succeeded."""
    attempts: int
    """How often it was started. More than one means that a process died under it."""
    error: JobError | None
    """Why it failed."""
    created_at: datetime
    finished_at: datetime | None


class JobPage(Page[Job]):
    pass
