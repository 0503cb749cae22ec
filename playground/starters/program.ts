function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

async function boil(food: string, ms: number): Promise<void> {
  console.log(`${food} on`);
  await sleep(ms);
  console.log(`${food} done`);
}

boil("rice", 300);
boil("egg", 100);
