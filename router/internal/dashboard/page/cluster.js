// What the page knows of the cluster's nodes and pipelines, and of their last two minutes.

/** @import {Cluster} from "./api.js" */

/** How many rates a line shows, at one a second. */
export const remembered = 120;

/** @typedef {{in: number[], out: number[]}} Rates */

/** @returns {Rates} */
const noRates = () => ({ in: [], out: [] });

export const cluster = {
  /** @type {Cluster} */
  latest: { now: 0, read_only: false, nodes: [], pipelines: [] },
  /** When the leader last answered, by the browser's clock; 0 if it has not. */
  heard: 0,
  total: noRates(),
  /** @type {Map<string, Rates>} */
  rates: new Map(),
};

/** @template T @param {T[]} items @param {(item: T) => number} of */
export const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);

/** @param {Rates} rates @param {number} rowsIn @param {number} rowsOut @returns {Rates} */
const extended = (rates, rowsIn, rowsOut) => ({ in: [...rates.in, rowsIn].slice(-remembered), out: [...rates.out, rowsOut].slice(-remembered) });

/** Takes in an answer. While the leader is away, its last figures stay. @param {Cluster} answer */
export function note(answer) {
  if (answer.trouble) {
    const known = new Map(cluster.latest.nodes.map((node) => [node.name, node]));
    cluster.latest.nodes = answer.nodes.map((node) => ({ ...(known.get(node.name) ?? node), status: node.status, leader: node.leader }));
    cluster.latest.read_only = answer.read_only;
    return;
  }
  if (Date.now() - cluster.heard > 10_000) { // A line does not join what lies either side of a gap.
    cluster.total = noRates();
    cluster.rates.clear();
  }
  const { pipelines } = answer;
  cluster.latest = answer;
  cluster.heard = Date.now();
  cluster.total = extended(cluster.total, sum(pipelines, (p) => p.in_rate), sum(pipelines, (p) => p.out_rate));
  cluster.rates = new Map(pipelines.map((p) => [p.name, extended(cluster.rates.get(p.name) ?? noRates(), p.in_rate, p.out_rate)]));
}
