import * as all from "./parts/forwards.mjs";

console.log(Object.keys(all).join(), all.named("a/b.txt"), all.whole.extname("b.txt"));
console.log(all.one, all.second);
