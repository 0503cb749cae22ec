const reader = new FileReader();
reader.onloadstart = () => console.log("loadstart");
reader.onload = () => console.log("read:", reader.result);
reader.onloadend = () => console.log("loadend", reader.readyState);
reader.readAsText(new Blob(["Hello, ", "world"], { type: "text/plain" }));
Promise.resolve().then(() => console.log("microtask", reader.readyState));
console.log("reading");
