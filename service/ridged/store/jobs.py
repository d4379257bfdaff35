"""Jobs: a queue that any number of processes share.

Whoever runs a job holds a lease on it, and renews it. A job whose lease lapses can be claimed
again. Each change by a runner names its lease, so one that was given up for dead changes nothing.
"""

import secrets
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NamedTuple

import orjson
import sqlalchemy as sa

from ridged.errors import Conflict, NotFound, Relayed, RidgedError, TooManyJobs, quoted
from ridged.schemas.catalogue import PageQuery
from ridged.schemas.jobs import Job, JobError, JobPage
from ridged.store.database import Database
from ridged.store.quota import check_quota
from ridged.store.records import Idempotency, is_id, new_id
from ridged.store.rows import made_before, new_row, page_of, paged
from ridged.store.schema import job_bodies, jobs

LEASE = timedelta(seconds=8)
_POSTPONEMENT = timedelta(seconds=2)

_IS_UNFINISHED = jobs.c.status.in_(["queued", "running"])
_UNLEASED = {"lease": None, "leased_until": None}


class Lease(NamedTuple):
    job_id: str
    token: str
    owner: str
    operation: str
    attempts: int
    size: int


class Jobs:
    def __init__(self, database: Database, quota: int) -> None:
        self._database, self._quota = database, quota

    def add(
        self, owner: str, operation: str, request: bytes, once: Idempotency | None, most: int
    ) -> Job:
        """`most` is how many unfinished jobs the owner may have."""

        def insert(connection: sa.Connection) -> str:
            if earlier := made_before(connection, jobs, owner, once):
                return str(earlier.id)
            check_quota(connection, owner, len(request), self._quota)
            _check_backlog(connection, owner, most)
            row = new_row(job_id := new_id("job"), owner, once, len(request))
            row.update(operation=operation, status="queued", progress=0, attempts=0)
            connection.execute(jobs.insert(), row)
            connection.execute(
                job_bodies.insert(), {"id": job_id, "part": "request", "body": request}
            )
            return job_id

        self._database.check_fits(request)
        return self.find(owner, self._database.write(insert, lock=owner))

    def added_before(self, owner: str, once: Idempotency | None) -> Job | None:
        with self._database.reading() as connection:
            row = made_before(connection, jobs, owner, once)
        return _job(row) if row else None

    def find(self, owner: str, job_id: str) -> Job:
        if rows := self._database.read(jobs.select().where(_is_the_one(owner, job_id))):
            return _job(rows[0])
        raise _no_job(job_id)

    def page(self, owner: str, query: PageQuery) -> JobPage:
        rows = self._database.read(paged(jobs.select(), jobs, owner, query))
        return JobPage(**page_of([_job(row) for row in rows], query))

    def succeeded(self, owner: str, job_id: str) -> Job:
        """Raises what the direct call would have, if the job failed."""
        job = self.find(owner, job_id)
        if job.error:
            raise Relayed.of(job.error.model_dump())
        if job.status == "cancelled":
            raise Conflict("The job was cancelled, and has no result. Submit it again.")
        if job.status != "succeeded":
            raise Conflict(
                f"The job is {job.status}. Ask GET /v1/jobs/{job.id} until it has ended."
            )
        return job

    def body(self, job_id: str, part: Literal["request", "answer"]) -> bytes:
        query = sa.select(job_bodies.c.body).filter_by(id=job_id, part=part)
        if rows := self._database.read(query):
            return bytes(rows[0].body)
        raise _no_job(job_id)

    def cancel(self, owner: str, job_id: str) -> Job:
        which = _is_the_one(owner, job_id) & _IS_UNFINISHED
        self._database.change(_ending(which, status="cancelled"))
        return self.find(owner, job_id)

    def delete(self, owner: str, job_id: str) -> None:
        if not self._database.change(jobs.delete().where(_is_the_one(owner, job_id))):
            raise _no_job(job_id)

    def counts(self) -> dict[str, int]:
        query = sa.select(jobs.c.status, sa.func.count().label("jobs")).group_by(jobs.c.status)
        return {row.status: row.jobs for row in self._database.read(query)}

    def expire(self, seconds: float) -> None:
        old = jobs.c.finished_at < datetime.now(UTC) - timedelta(seconds=seconds)
        if self._database.read(sa.select(jobs.c.id).where(old).limit(1)):
            self._database.change(jobs.delete().where(old))

    def claim(self) -> Lease | None:
        """The oldest job that nobody runs."""
        now = datetime.now(UTC)
        free = _IS_UNFINISHED & (jobs.c.leased_until.is_(None) | (jobs.c.leased_until < now))
        oldest = sa.select(jobs.c.id).where(free).order_by(jobs.c.id).limit(1)
        if not self._database.read(oldest):  # an idle runner takes no lock
            return None

        def take(connection: sa.Connection) -> Lease | None:
            job_id = connection.scalar(oldest.with_for_update(skip_locked=True))
            taking = jobs.update().where(jobs.c.id == job_id)
            taking = taking.values(status="running", attempts=jobs.c.attempts + 1, progress=0)
            taking = taking.values(lease=secrets.token_hex(8), leased_until=_lease_end())
            row = connection.execute(taking.returning(jobs)).first()
            if row is None:
                return None
            return Lease(row.id, row.lease, row.owner, row.operation, row.attempts, row.size)

        return self._database.write(take, lock=None)

    def renew(self, lease: Lease, progress: float) -> bool:
        """False if the job has ended, was cancelled, or is now another's."""
        renewal = jobs.update().where(_is_held(lease))
        return self._database.change(renewal.values(leased_until=_lease_end(), progress=progress))

    def release(self, lease: Lease, *, counted: bool, error: RidgedError | None = None) -> None:
        """Put the job back in the queue, or fail it with `error`.

        The attempt is not `counted` if the job cannot be the reason for its end.
        """
        attempts = lease.attempts - (not counted)
        if error:
            reason = orjson.dumps(error.described()).decode()
            failure = _ending(_is_held(lease), status="failed", error=reason, attempts=attempts)
            self._database.change(failure)
        else:
            self._database.change(_requeuing(lease, attempts).values(_UNLEASED))

    def postpone(self, lease: Lease) -> None:
        """Put the job back uncounted, and let those behind it go first for a moment."""
        waiting = {"lease": None, "leased_until": datetime.now(UTC) + _POSTPONEMENT}
        self._database.change(_requeuing(lease, lease.attempts - 1).values(waiting))

    def succeed(self, lease: Lease, answer: bytes) -> None:
        """The request stays too, since it may say how the answer is to be drawn."""
        outcome = {"status": "succeeded", "progress": 1, "size": lease.size + len(answer)}

        def end(connection: sa.Connection) -> None:
            check_quota(connection, lease.owner, len(answer), self._quota)
            if connection.execute(_ending(_is_held(lease), **outcome)).rowcount:
                row = {"id": lease.job_id, "part": "answer", "body": answer}
                connection.execute(job_bodies.insert(), row)

        self._database.check_fits(answer)
        self._database.write(end, lock=lease.owner)


def _ending(which: sa.ColumnElement[bool], **outcome: Any) -> sa.Update:
    return jobs.update().where(which).values(**_UNLEASED, **outcome, finished_at=datetime.now(UTC))


def _requeuing(lease: Lease, attempts: int) -> sa.Update:
    held = jobs.update().where(_is_held(lease))
    return held.values(status="queued", progress=0, attempts=attempts)


def _check_backlog(connection: sa.Connection, owner: str, most: int) -> None:
    count = sa.select(sa.func.count()).where(jobs.c.owner == owner, _IS_UNFINISHED)
    if connection.execute(count).scalar_one() >= most:
        raise TooManyJobs(
            f"You have {most:,} unfinished jobs, which is the most allowed. Wait for some, or "
            "cancel them. The server's setting is RIDGED_MAX_QUEUED_JOBS."
        )


def _lease_end() -> datetime:
    return datetime.now(UTC) + LEASE


def _is_held(lease: Lease) -> sa.ColumnElement[bool]:
    return (jobs.c.id == lease.job_id) & (jobs.c.lease == lease.token)


def _is_the_one(owner: str, job_id: str) -> sa.ColumnElement[bool]:
    if not is_id("job", job_id):
        raise _no_job(job_id)
    return (jobs.c.owner == owner) & (jobs.c.id == job_id)


def _job(row: sa.Row[Any]) -> Job:
    error = row.error and JobError.model_validate_json(row.error)
    return Job.model_validate(row._asdict() | {"error": error})


def _no_job(job_id: str) -> NotFound:
    return NotFound(
        f"There is no job {quoted(job_id)}. GET /v1/jobs lists yours; those that ended long ago "
        "have expired."
    )
