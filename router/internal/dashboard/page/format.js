// Numbers and times as people read them.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const brief = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const none = "–";

/** @param {number} n */
export const count = (n) => whole.format(n);

/** @param {number} n @param {string} noun */
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} n */
export const rate = (n) => (n >= 1e5 ? brief.format(n) : n >= 10 || n < 0.05 ? count(n) : n.toFixed(1));

/** @param {number} share from 0 to 1 */
export const percent = (share) => `${(share * 100).toFixed(share >= 0.0005 && share < 0.0995 ? 1 : 0)}%`;

/** @param {number} n */
export function bytes(n) {
  const power = Math.min(Math.floor(Math.log2(Math.max(n, 1)) / 10), 4);
  const size = n / 1024 ** power;
  return `${size.toFixed(power > 0 && size < 10 ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 120) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  if (seconds < 7200) return `${count(seconds / 60)} min`;
  return seconds < 172800 ? `${count(seconds / 3600)} h` : `${count(seconds / 86400)} days`;
}

/** Says how far a time is from the server's clock. Both are in microseconds.
 * @param {number | undefined} time @param {number} now */
export const behind = (time, now) =>
  time === undefined ? none : `${duration(Math.abs(now - time) / 1e6)} ${time > now ? "ahead" : "ago"}`;

/** @param {number} micros */
export function timestamp(micros) {
  const date = new Date(micros / 1000);
  return Number.isNaN(date.getTime()) ? "beyond any date" : date.toISOString().replace("T", " ").replace(/\.\d+Z$/, " UTC");
}

/** @param {number} millis */
export const clock = (millis) => new Date(millis).toLocaleTimeString("en-GB");

/** Returns the class that colours a node's or a pipeline's status. @param {string} status */
export function tone(status) {
  if (["running", "up"].includes(status)) return "good";
  if (["finished", "drained", "idle"].includes(status)) return "soft";
  return ["failed", "cut off", "gone"].includes(status) ? "bad" : "warn";
}
