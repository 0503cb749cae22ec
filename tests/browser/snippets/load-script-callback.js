function loadScript(src) {
  return new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = src;
    script.onload = () => resolve(script);
    script.onerror = () => reject(new Error(`Script load error for ${src}`));
    document.head.append(script);
  });
}
loadScript("assets/blocking.js")
  .then(() => console.log(greet("Ann")))
  .then(() => loadScript("assets/missing.js"))
  .catch((error) => console.log(error.message));
console.log(typeof greet);
