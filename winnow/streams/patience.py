"""What the worker does about a failure: wait for a database or broker, and otherwise leave."""

import asyncio
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ParamSpec, TypeVar

from tenacity import AsyncRetrying, retry_if_exception_type, wait_exponential

from winnow.schemas.errors import ServerAway, UserError
from winnow.store.database import DATABASE_AWAY, database_failed
from winnow.store.health import Trouble
from winnow.streams import troubles

log = logging.getLogger(__name__)
P = ParamSpec("P")
T = TypeVar("T")

_WHILE_AWAY = retry_if_exception_type((*DATABASE_AWAY, ServerAway))
_BACKOFF_SECONDS = wait_exponential(multiplier=0.2, max=2)


async def patiently(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run blocking work in a thread, again and again while the database or broker is away."""
    this_call = object()

    async def attempt() -> T:
        try:
            return await asyncio.to_thread(work, *args, **kwargs)
        except DATABASE_AWAY as error:
            troubles.report(this_call, Trouble("database", "", database_failed(error)))
            raise
        except ServerAway as away:
            troubles.report(this_call, Trouble(away.server, "", str(away)))
            raise

    try:
        return await AsyncRetrying(retry=_WHILE_AWAY, wait=_BACKOFF_SECONDS)(attempt)
    finally:
        troubles.report(this_call)


@contextmanager
def leaving_on_error() -> Iterator[None]:
    """Faust acknowledges an event even when its agent raises, so leave before it can commit."""
    try:
        yield
    except UserError as mistake:
        log.error("%s", mistake)
        os._exit(2)
    except Exception:
        log.exception("Stopping on an unexpected error. Nothing is lost: start the worker again.")
        os._exit(70)
