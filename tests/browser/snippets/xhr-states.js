const xhr = new XMLHttpRequest();
xhr.onreadystatechange = () => {
  console.log("readyState", xhr.readyState, xhr.status);
  Promise.resolve().then(() => console.log("  microtask"));
};
for (const type of ["loadstart", "progress", "load", "error", "loadend"]) {
  xhr.addEventListener(type, (event) => console.log(type, event.loaded));
}
xhr.open("GET", "assets/user.json");
xhr.responseType = "json";
xhr.onload = () => console.log(xhr.response.name);
xhr.send();
console.log("sent");
