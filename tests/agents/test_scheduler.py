import asyncio

from tests import sites
from winnow.agents.scheduler import Scheduler
from winnow.config.kinds import SettingsByKind
from winnow.schedule.cursor import Cursor
from winnow.schedule.order import in_order
from winnow.schedule.tasks import Step, tasks_of


def test_gates_go_first_in_batches_of_a_workers_own_series_each_with_one_step_at_a_time():
    farm = sites.FARM | {"intraday_hours": 1, "retention": {}}
    tasks = tasks_of(SettingsByKind(series=dict.fromkeys("abcz", farm)))
    # The forecasts fell due last.
    steps = [Step(t, int("forecast" in t.key), Cursor(t.key, 0)) for t in tasks]
    jobs, taken = [], []

    async def work():
        scheduler = Scheduler(lambda: (in_order(steps), False))
        ticking = asyncio.create_task(
            scheduler.run(lambda: lambda task: None if task.series.name == "z" else 0, jobs.append)
        )
        for turn in range(4):
            if turn == 1:
                await asyncio.sleep(0.3)
                assert not jobs, "they are to wait for the forecasts"
            batches = [await scheduler.next_steps(0, lambda task: 2) for _ in range(2)]
            taken.append([[step.task.key for step in batch] for batch in batches])
            for batch in batches:
                scheduler.finished(batch)
        await asyncio.sleep(0.3)
        ticking.cancel()

    asyncio.run(work())
    order = "forecast/day_ahead", "forecast/intraday", "settle/day_ahead", "inspect/day_ahead"
    assert taken == [[[f"{task}/a", f"{task}/b"], [f"{task}/c"]] for task in order]
    assert [job.task.phase.label for job in jobs[:12]] == ["train"] * 8 + ["revalue"] * 4
