import asyncio

from tests import sites
from winnow.agents.scheduler import Scheduler
from winnow.schemas.settings import Settings
from winnow.steps.tasks import Step, tasks_of
from winnow.store.cursors import Cursor


def test_gates_pass_the_steps_that_were_woken_before_them_and_a_series_has_one_at_a_time():
    farm = sites.FARM | {"intraday_hours": 1, "retention": {}}
    tasks = tasks_of(Settings(series={"a": farm, "b": farm}))
    # The forecasts fell due last.
    steps = [Step(t, int("forecast" in t.key), Cursor(t.key, 0, 0, None, {})) for t in tasks]
    jobs, taken = [], []

    async def work():
        scheduler = Scheduler(lambda: steps)

        async def wake(woken):
            for step in reversed(woken):
                scheduler.claim(step.task.key)

        ticking = asyncio.create_task(scheduler.run(wake, jobs.append))
        for _ in range(4):
            pair = [await scheduler.next_step(), await scheduler.next_step()]
            taken.append([step.task.key for step in pair])
            for step in pair:
                scheduler.finished(step)
        ticking.cancel()

    asyncio.run(work())
    order = "forecast/day_ahead", "forecast/intraday", "settle/day_ahead", "inspect/day_ahead"
    assert taken == [[f"{task}/a", f"{task}/b"] for task in order]
    assert [job.task.phase.label for job in jobs[:6]] == ["train"] * 4 + ["revalue"] * 2
