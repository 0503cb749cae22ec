console.log("counter");
export let count = 0;
export function increment() { count++ }
