import asyncio

from skillforge.models.queues import Pool, PrefixQueue


def test_the_prompt_that_starts_most_like_the_last_goes_next():
    queue, served = PrefixQueue(), []

    async def call(prompt):
        async with queue.turn(prompt):
            served.append(prompt)

    async def calls():
        await asyncio.gather(*map(call, ["Grade this", "Write that", "Grade those"]))

    asyncio.run(calls())
    assert served == ["Grade this", "Grade those", "Write that"]


def test_a_pool_grows_to_its_limit_while_replies_are_prompt():
    pool, running, seen = Pool(100), set(), []

    async def call(number):
        async with pool.turn(""):
            running.add(number)
            seen.append(len(running))
            await asyncio.sleep(0.02)
            running.remove(number)

    async def calls():
        await asyncio.gather(*map(call, range(600)))

    asyncio.run(calls())
    assert seen[Pool.FIRST] <= Pool.FIRST and max(seen) == 100
