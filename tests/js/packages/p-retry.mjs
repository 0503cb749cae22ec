import pRetry, { AbortError } from "p-retry";

const options = {
  minTimeout: 2,
  retries: 3,
  onFailedAttempt: ({ attemptNumber, retriesLeft, error }) =>
    console.log(attemptNumber, retriesLeft, error.message),
};
async function flaky(attempt) {
  if (attempt < 3) throw new Error(`attempt ${attempt} failed`);
  return "succeeded";
}
console.log(await pRetry(flaky, options));
const giveUp = () => Promise.reject(new AbortError("gave up"));
await pRetry(giveUp, options).catch((error) => console.log(error.message));
await pRetry(() => flaky(0), options).catch((error) => console.log("finally", error.message));
