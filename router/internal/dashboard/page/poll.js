// Repeats a question for as long as someone can see the answer.

/** @param {number} millis */
const pause = (millis) => new Promise((resolve) => setTimeout(resolve, millis));

/** Calls ask, which returns the milliseconds until its next call, until the signal. Hiding the page abandons
 * a call, and showing it makes one at once. After a failure the next is two seconds later.
 * @param {(signal: AbortSignal) => Promise<number>} ask @param {(error: Error) => void} failed @param {AbortSignal} until */
export function poll(ask, failed, until) {
  let shown = new AbortController();
  async function begin() {
    shown.abort();
    shown = new AbortController();
    const signal = AbortSignal.any([until, shown.signal]);
    while (!document.hidden && !signal.aborted) {
      const millis = await ask(signal).catch((error) => {
        if (!signal.aborted) failed(error);
        return 2000;
      });
      await pause(millis);
    }
  }
  document.addEventListener("visibilitychange", begin, { signal: until });
  begin();
}
