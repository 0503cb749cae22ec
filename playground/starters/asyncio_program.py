import asyncio


async def boil(food, seconds):
    print(food, "on")
    await asyncio.sleep(seconds)
    print(food, "done")


async def main():
    await asyncio.gather(boil("rice", 0.3), boil("egg", 0.1))


asyncio.run(main())
