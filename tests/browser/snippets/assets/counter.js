console.log("counter.js runs once");
export let count = 0;
export const increment = () => ++count;
