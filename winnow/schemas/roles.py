"""Which part of the work a worker takes."""

from enum import StrEnum


class Role(StrEnum):
    """A service needs both parts, in one worker or in several."""

    ALL = "all"
    STREAM = "stream"
    JOBS = "jobs"

    @property
    def streams(self) -> bool:
        """Whether it joins the consumer group to ingest, forecast, settle and publish."""
        return self is not Role.JOBS

    @property
    def runs_jobs(self) -> bool:
        """Whether it trains and revalues."""
        return self is not Role.STREAM
