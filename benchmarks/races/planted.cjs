// Ten programs, each with one race. `io()` is a round trip that may take any time. Each gives
// whether its result is right, as it is when round trips end in the order in which they began.
// A race's depth is how many pairs of round trips must come in a certain order to bring it out.

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

async function inTurn(io, trips) {
  for (let trip = 0; trip < trips; trip++) await io();
}

const traffic = (io, requests, trips) => Promise.all(times(requests, () => inTurn(io, trips)));

// The answer to an earlier keystroke replaces that to the last.
async function staleSuggestions(io) {
  let shown;
  await Promise.all(
    times(10, async (keystroke) => {
      await io();
      shown = keystroke;
    }),
  );
  return shown === 9;
}

// Nobody awaits the settings, which are first needed once the caches are warm.
async function settingsNotAwaited(io) {
  let settings;
  io().then(() => {
    settings = { port: 80 };
  });
  await traffic(io, 30, 2);
  return settings !== undefined;
}

// The audit record is written in the background, while five batches go by and the database closes.
async function closedBeforeAudit(io) {
  let isOpen = true;
  const audit = io().then(() => isOpen);
  for (let batch = 0; batch < 5; batch++) await traffic(io, 10, 1);
  isOpen = false;
  return audit;
}

// A plugin with a short start uses a service that another, with a long start, registers early on.
async function pluginOrder(io) {
  const services = new Map();
  const provider = async () => {
    await inTurn(io, 2);
    services.set("log", {});
    await inTurn(io, 6);
  };
  const consumer = async () => {
    await inTurn(io, 7);
    return services.has("log");
  };
  return (await Promise.all([consumer(), provider(), traffic(io, 18, 3)]))[0];
}

// Two of twenty orders are for the same item. One needs a longer check before it reads the stock.
async function lostStockUpdate(io) {
  const stock = times(19, () => 5);
  const order = async (item, checks) => {
    await inTurn(io, checks);
    const left = await io().then(() => stock[item]);
    await io();
    stock[item] = left - 1;
  };
  await Promise.all([...times(19, (item) => order(item, 1)), order(7, 6)]);
  return stock[7] === 3;
}

// A reader fills the cache with what it read before a writer changed the row and emptied the cache.
async function staleCacheFill(io) {
  let row = "old";
  let cached;
  const read = async () => {
    const value = await io().then(() => row);
    await io();
    cached = value;
  };
  const write = async () => {
    await inTurn(io, 4);
    row = "new";
    await io();
    cached = undefined;
  };
  await Promise.all([read(), write(), traffic(io, 38, 2)]);
  return cached !== "old";
}

// A refresh token works once. A second tab that starts later may read it before it is replaced.
async function tokenUsedTwice(io) {
  let stored = { token: 1, isExpired: true };
  const used = [];
  const openTab = async (loading) => {
    await inTurn(io, loading);
    const session = await io().then(() => stored);
    if (!session.isExpired) return;
    await io();
    used.push(session.token);
    await io();
    stored = { token: session.token + 1, isExpired: false };
  };
  await Promise.all([openTab(0), openTab(8), traffic(io, 10, 4)]);
  return used.length === 1;
}

// A save checks that the text is what it read, and misses an edit that was made and then undone.
async function editAndUndo(io) {
  const page = { text: "a", version: 0 };
  const save = async () => {
    const seen = await io().then(() => ({ ...page }));
    await io();
    return page.text !== seen.text || page.version === seen.version;
  };
  const editor = async () => {
    for (const text of ["b", "a"]) {
      await inTurn(io, 3);
      Object.assign(page, { text, version: page.version + 1 });
    }
  };
  return (await Promise.all([save(), editor(), traffic(io, 23, 3)]))[0];
}

// A job whose lock has expired releases it all the same, when it is another's, and a third gets in.
async function releasedAnothersLock(io) {
  let owner = "first";
  let writers = 0;
  let hasClashed = false;
  const first = async () => {
    await inTurn(io, 2);
    owner = undefined;
  };
  const expire = async () => {
    await inTurn(io, 3);
    if (owner === "first") owner = undefined;
  };
  const job = async (name, preparing) => {
    await inTurn(io, preparing);
    if (owner) return;
    owner = name;
    hasClashed ||= ++writers > 1;
    await inTurn(io, 2);
    writers--;
    owner = undefined;
  };
  await Promise.all([first(), expire(), job("second", 4), job("third", 5), traffic(io, 12, 3)]);
  return !hasClashed;
}

// The close event of an old socket comes after the reconnection, and before the next message.
async function lateCloseEvent(io) {
  let socket = "old";
  const closing = async () => {
    await io();
    socket = undefined;
  };
  const client = async () => {
    await inTurn(io, 4);
    socket = "new";
    await io();
    if (!socket) return true; // it notices, and starts again
    await io();
    return socket !== undefined;
  };
  return (await Promise.all([client(), closing(), traffic(io, 48, 2)]))[0];
}

// Each with its depth, and how many round trips are under way at once.
module.exports = [
  [staleSuggestions, 1, 10],
  [settingsNotAwaited, 1, 31],
  [closedBeforeAudit, 1, 11],
  [pluginOrder, 1, 20],
  [lostStockUpdate, 2, 20],
  [staleCacheFill, 2, 40],
  [tokenUsedTwice, 2, 12],
  [editAndUndo, 2, 25],
  [releasedAnothersLock, 3, 16],
  [lateCloseEvent, 2, 50],
];
