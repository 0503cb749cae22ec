// Runs a page's script as global code, so that its top-level names are those of every other script.
//
// Only Python can ask the engine for that, and it would get no more than the text of what the
// script throws. So the script's statements catch it themselves, and leave it here.

const { native } = require("./boot");
const { framed } = require("./places");
const { latest } = require("./stacks");

let failure = null;

$lg.abandon = (error) => {
  failure = { error };
  throw null;
};

$lg.attempt = function $lgAttempt(initializer) {
  try {
    return initializer();
  } catch (error) {
    $lg.abandon(error);
  }
};

// Takes what the loader gave.
function runScript({ filename }) {
  framed("script", filename, () => {
    if (native.runScript(filename)) return;
    // A declaration can't be put in a `try`. What fails there is the engine's own, newest error.
    const { error } = failure ?? latest;
    failure = null;
    throw error;
  });
}

module.exports = { runScript };
