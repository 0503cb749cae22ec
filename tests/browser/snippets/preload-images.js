function load(src) {
  return new Promise((resolve) => {
    const img = new Image();
    img.onload = () => resolve(`${src} is ${img.width}x${img.height}`);
    img.onerror = (event) => resolve(`${src}: ${event.type}`);
    img.src = src;
  });
}
Promise.all(["assets/dot.svg", "assets/none.png"].map(load)).then((all) => all.forEach((line) => console.log(line)));
console.log("loading");
