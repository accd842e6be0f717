import asyncio

from skillforge.models.queues import PrefixQueue


def test_the_prompt_that_starts_most_like_the_last_goes_next():
    queue, served = PrefixQueue(), []

    async def call(prompt):
        async with queue.turn(prompt):
            served.append(prompt)

    async def calls():
        await asyncio.gather(*map(call, ["Grade this", "Write that", "Grade those"]))

    asyncio.run(calls())
    assert served == ["Grade this", "Grade those", "Write that"]
