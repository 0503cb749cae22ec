const response = new Response(JSON.stringify({ a: 1 }), { status: 201, headers: { "Content-Type": "application/json" } });
const copy = response.clone();
response.json().then(async (data) => {
  console.log(data.a, response.status, response.bodyUsed);
  await response.text().catch((error) => console.log(error.name));
  console.log(await copy.text());
  const params = new URLSearchParams({ q: "event loop", page: 2 });
  console.log(await new Response(params).text());
});
Promise.resolve().then(() => console.log("m1")).then(() => console.log("m2")).then(() => console.log("m3"));
