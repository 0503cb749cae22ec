console.log("script starts");

setTimeout(() => console.log("timeout"), 0);

Promise.resolve()
  .then(() => console.log("promise 1"))
  .then(() => console.log("promise 2"));

async function greet() {
  console.log("before await");
  await null;
  console.log("after await");
}
greet();

console.log("script ends");
