import asyncio

from tests import sites
from winnow.agents.scheduler import Scheduler
from winnow.config.kinds import SettingsByKind
from winnow.schedule.cursor import Cursor
from winnow.schedule.order import in_order
from winnow.schedule.tasks import Step, tasks_of


def test_gates_pass_the_steps_that_were_woken_before_them_and_a_series_has_one_at_a_time():
    farm = sites.FARM | {"intraday_hours": 1, "retention": {}}
    tasks = tasks_of(SettingsByKind(series={"a": farm, "b": farm}))
    # The forecasts fell due last.
    steps = [Step(t, int("forecast" in t.key), Cursor(t.key, 0)) for t in tasks]
    jobs, taken = [], []

    async def work():
        scheduler = Scheduler(lambda: in_order(steps))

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
