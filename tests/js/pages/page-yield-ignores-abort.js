const controller = new AbortController();
scheduler.postTask(
  async () => {
    scheduler.postTask(() => controller.abort(), { priority: "user-blocking" });
    try {
      await scheduler.yield();
      console.log("resumed");
    } catch (e) {
      console.log(e.name);
    }
  },
  { signal: controller.signal },
);
