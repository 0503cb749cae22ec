const controller = new TaskController({ priority: "background" });
controller.signal.onprioritychange = (event) => console.log(event.previousPriority, "->", event.target.priority);
scheduler.postTask(() => console.log("visible"));
scheduler.postTask(() => console.log("was background"), { signal: controller.signal });
scheduler.postTask(() => console.log("background"), { priority: "background" });
controller.setPriority("user-blocking");
