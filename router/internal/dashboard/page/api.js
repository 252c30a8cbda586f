// Calls to the server. The token stays in this tab, and travels only as a header.

/**
 * @typedef {{name: string, status: string, leader: boolean, address: string, zone?: string, partitions: number, state_bytes: number, state_budget: number}} Member
 * @typedef {{role: string, text: string, inputs?: number[], rows: number, rate: number, back_pressure: number, state_bytes: number}} Step
 * @typedef {{name: string, status: string, error?: string, restarts: number, rows_in: number, rows_out: number, late_rows: number, bad_rows: number,
 *   watermark?: number, lag_bytes: number, lag_rows: number, state_bytes: number, in_rate: number, out_rate: number, back_pressure: number,
 *   idle: boolean, age: number, sql?: string, steps?: Step[]}} Pipeline
 * @typedef {{now: number, read_only: boolean, trouble?: string, nodes: Member[], pipelines: Pipeline[]}} Cluster
 * @typedef {{name: string, type: string}} Column
 * @typedef {(string | null)[]} Row
 * @typedef {{columns: Column[], count?: number, rows?: Row[], refusal?: string}} Shown
 * @typedef {{text: string, start: number, end: number}} Failure
 * @typedef {{done?: string, text?: string, columns?: Column[], count?: number, rows?: Row[], error?: Failure, end?: boolean}} AnswerPart
 */

const tokenKey = "weir-token";

export const hasToken = () => sessionStorage.getItem(tokenKey) !== null;
export const forgetToken = () => sessionStorage.removeItem(tokenKey);
/** @param {string} token */
export const keepToken = (token) => sessionStorage.setItem(tokenKey, token);

/** The server has answered, with an error. */
export class Refusal extends Error {
  /** @param {number} status @param {string} text */
  constructor(status, text) {
    super(`${status} ${text.trim().slice(0, 300)}`);
    this.status = status;
  }
}

/** @param {string} path @param {RequestInit} request */
async function call(path, request) {
  const headers = hasToken() ? { Authorization: `Bearer ${sessionStorage.getItem(tokenKey)}` } : undefined;
  const response = await fetch(`api/${path}`, { ...request, headers });
  if (!response.ok) throw new Refusal(response.status, await response.text());
  return response;
}

/** @param {string} path @param {Record<string, string>} query @param {AbortSignal} signal @param {number} seconds how long to wait */
export async function get(path, query, signal, seconds) {
  const response = await call(`${path}?${new URLSearchParams(query)}`, { signal: AbortSignal.any([signal, AbortSignal.timeout(seconds * 1000)]) });
  return response.json();
}

/** Runs a script, and yields the parts of its answer as they come.
 * @param {string} sql @param {AbortSignal} signal @returns {AsyncGenerator<AnswerPart>} */
export async function* run(sql, signal) {
  const response = await call("sql", { method: "POST", body: sql, signal });
  const reader = /** @type {ReadableStream} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = read.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    for (const line of lines) yield JSON.parse(line);
  }
}
