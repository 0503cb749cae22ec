// The bound keeps this from hanging if the whole iterable is taken first.
let taken = 0;
function* inputs() { while (taken < 1000) yield taken++; }
Promise.resolve = () => { throw new Error("stop"); };
Promise.race(inputs()).then(() => console.log("fulfilled", taken), () => console.log("rejected", taken));
