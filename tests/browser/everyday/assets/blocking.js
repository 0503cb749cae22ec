console.log("blocking script");
function greet(name) {
  return `Hello, ${name}`;
}
