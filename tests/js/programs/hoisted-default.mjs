import itself from "./hoisted-default.mjs";

console.log(itself(), itself.name, `${itself}`);
export default function () { return "hoisted" }
