import asyncio

import pytest

from ridged.errors import Overloaded
from ridged.jobs.memory import Memory


async def two_holding(first, second):
    memory = Memory(100)
    for holder, size in (("first", first), ("second", second)):
        memory.enter(holder)
        await memory.claim(holder, size)
    return memory


def test_a_claim_waits_for_room_and_one_past_the_budget_runs_alone():
    async def scene():
        memory = await two_holding(60, 0)
        waiting = asyncio.create_task(memory.claim("second", 500))
        await asyncio.sleep(0)
        assert not waiting.done()
        memory.leave("first")
        await waiting
        assert memory.claimed == 100

    asyncio.run(scene())


def test_of_two_that_would_wait_for_each_other_one_is_refused():
    async def scene():
        memory = await two_holding(50, 50)
        waiting = asyncio.create_task(memory.claim("first", 80))
        await asyncio.sleep(0)
        with pytest.raises(Overloaded):
            await memory.claim("second", 80)
        memory.leave("second")
        await waiting

    asyncio.run(scene())
