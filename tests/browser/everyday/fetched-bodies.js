(async () => {
  const response = await fetch(new URL("/assets/user.json?x=1", location.href));
  const copy = response.clone();
  console.log(response.url === `${location.origin}/assets/user.json?x=1`, (await copy.json()).name, (await response.blob()).size);
  await fetch("assets/dot.svg").then((r) => r.json()).catch((error) => console.log(error.name));
  console.log(await (await fetch(URL.createObjectURL(new Blob(["from a blob"])))).text());
  const request = new Request("/x", { method: "post", body: "b" });
  console.log(request.method, request.headers.get("content-type"), await request.clone().text(), request.bodyUsed);
  setTimeout(() => console.log("timer before"));
  new Response("1").json().then(() => console.log("json"));
  setTimeout(() => console.log("timer after"));
})();
