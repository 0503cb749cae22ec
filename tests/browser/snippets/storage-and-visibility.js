localStorage.clear();
console.log(document.hidden, document.visibilityState);
console.log(localStorage.getItem("visits"));
localStorage.setItem("visits", 1);
localStorage.user = JSON.stringify({ name: "Ann" });
setTimeout(() => {
  console.log(typeof localStorage.visits, localStorage.length, Object.keys(localStorage).sort().join());
  localStorage.removeItem("visits");
  console.log(JSON.parse(localStorage.getItem("user")).name, sessionStorage.length);
});
