function* plain() {
  yield 1;
}
function Made() {
  console.log("new.target", new.target === Made);
}
async function strict() {
  "use strict";
}
async function main() {
  const missing = undefined;
  console.log([...plain()], missing?.(), typeof { eval }.eval, await strict());
  new Made();
  console.log(new URL("http://example.com").pathname);
  try {
    new URL("no scheme");
  } catch (error) {
    console.log(error.name, error.message);
  }
  const throwing = {
    get then() {
      throw new Error("from a getter");
    },
  };
  await new Promise((resolve) => resolve(throwing)).catch((error) => console.log(error.message));
  await Promise.all([1, throwing]).catch((error) => console.log("all:", error.message));
  console.log(structuredClone([NaN, -Infinity]));
}
main();
