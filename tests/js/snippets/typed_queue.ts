interface Job<T> { name: string; run(): Promise<T> }
type Outcome<T> = { ok: true; value: T } | { ok: false };
const sleep = (ms: number): Promise<void> => new Promise<void>((resolve) => setTimeout(resolve, ms));
class Queue<T> implements Iterable<Job<T>> {
  private readonly jobs: Job<T>[] = [];
  add(job: Job<T>, first?: boolean): this { first ? this.jobs.unshift(job) : this.jobs.push(job); return this; }
  [Symbol.iterator]() { return this.jobs.values(); }
}
async function drain<T>(queue: Queue<T>): Promise<void> {
  for (const job of queue) {
    const outcome = { ok: true, value: await job.run() } as Outcome<T>;
    console.log(job.name!, outcome);
  }
}
drain(new Queue<number>().add({ name: 'slow', run: () => sleep(10).then(() => 1) }).add({ name: 'first', run: async () => 2 }, true));
console.log('queued' satisfies string);
