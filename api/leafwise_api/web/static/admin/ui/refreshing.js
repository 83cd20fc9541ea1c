// Screens that follow the server, and say so when they cannot.

import { sleep, unreachable } from "../../lib/api.js";

const EVERY_SECONDS = 3;
// A server that is silent for this long is treated as down.
const PATIENCE_SECONDS = 15;

function look(read) {
  const silence = sleep(PATIENCE_SECONDS).then(() => ({ error: unreachable() }));
  const outcome = read().then(
    (value) => ({ value }),
    (error) => ({ error }),
  );
  return Promise.race([outcome, silence]);
}

const comparable = ({ value, error }) => (error ? `error ${error.status}` : JSON.stringify(value));

async function follow(read, first, { signal, reload }) {
  for (;;) {
    await sleep(EVERY_SECONDS);
    if (signal.aborted) return;
    if (document.hidden) continue;
    const next = await look(read);
    if (next.error?.status === 429) await sleep(next.error.retryAfter);
    else if (comparable(next) !== comparable(first)) return reload();
  }
}

/**
 * What `read()` gives now. The screen is drawn again once that changes, which it also does when
 * the server goes away or comes back.
 */
export async function reloadOnChange(read, context) {
  const first = await look(read);
  follow(read, first, context);
  if (first.error) throw first.error;
  return first.value;
}
