// Rewritten code takes each iteration and call off `$lgFuel`, and calls `poll` when that runs out.
// The work then goes on the virtual clock, and Python gets its chance to stop the program.

const { native } = require("./boot");

// In iterations of a plain loop. Work is charged in whole tanks, however it was counted.
const TANK = 50000;

function poll() {
  const tanks = 1 + (((-1 - $lgFuel) / TANK) | 0);
  native.poll(tanks * TANK);
  $lgFuel += tanks * TANK;
}

$lgFuel = TANK;

module.exports = { poll };
