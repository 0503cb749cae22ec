async function loadJson(url) {
  const response = await fetch(url);
  console.log(response.status, response.ok, response.headers.get("content-type"));
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response.json();
}
loadJson("assets/user.json")
  .then((user) => console.log(user.name))
  .then(() => loadJson("/no-such-user.json"))
  .catch((error) => console.log(error.message))
  .finally(() => console.log("done"));
console.log("asked");
