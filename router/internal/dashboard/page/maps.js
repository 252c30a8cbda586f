// What the page knows of who has which partitions, and of the moves that it has seen.

/**
 * @typedef {{node: string, owns?: number[], follows?: number[], incoming?: number[]}} ShareGaps
 * @typedef {{revision: number, maps: {id: string, name: string, kind: string, shares?: ShareGaps[]}[]}} MapsReply
 * @typedef {{owns: number, leaving: number, incoming: number, follows: number}} Share
 * @typedef {{from: string, to: string, count: number, at: number}} Move
 * @typedef {{id: string, name: string, kind: string, owners: Map<number, string>, shares: Map<string, Share>, moves: Move[]}} TableMap
 * @typedef {Move & {id: number, tables: Set<string>}} Logged
 */

/** For how many milliseconds partitions that have arrived stand out, and moves between two nodes count as one. */
export const recent = 5000;
const logLength = 50;

export const maps = {
  revision: 0,
  /** @type {TableMap[]} */
  all: [],
  /** Newest first. @type {Logged[]} */
  log: [],
};

/** @param {number[]} gaps each number's distance from the one before */
function numbers(gaps = []) {
  let number = 0;
  return gaps.map((gap) => (number += gap));
}

/** @param {ShareGaps[]} given */
function expand(given) {
  /** @type {Map<number, string>} */
  const owners = new Map();
  /** @type {Map<string, Share>} */
  const shares = new Map();
  for (const { node, owns = [], follows = [], incoming = [] } of given) {
    for (const id of numbers(owns)) owners.set(id, node);
    shares.set(node, { owns: owns.length, leaving: 0, incoming: incoming.length, follows: follows.length });
  }
  for (const id of given.flatMap((share) => numbers(share.incoming))) {
    const from = shares.get(owners.get(id) ?? "");
    if (from) from.leaving++;
  }
  return { owners, shares };
}

/** @param {Map<number, string>} before @param {Map<number, string>} after */
function movesBetween(before, after) {
  /** @type {Move[]} */
  const moves = [];
  for (const [id, to] of after) {
    const from = before.get(id);
    if (from === undefined || from === to) continue;
    const same = moves.find((move) => move.from === from && move.to === to);
    if (same) same.count++;
    else moves.push({ from, to, count: 1, at: Date.now() });
  }
  return moves;
}

/** @param {string} table @param {Move} move */
function log(table, move) {
  const same = maps.log.find((entry) => entry.from === move.from && entry.to === move.to && move.at - entry.at < recent);
  if (same) {
    same.count += move.count;
    same.tables.add(table);
  } else {
    maps.log = [{ ...move, id: (maps.log[0]?.id ?? 0) + 1, tables: new Set([table]) }, ...maps.log].slice(0, logLength);
  }
}

/** Takes in an answer. A map that has not changed stays the same object. @param {MapsReply} reply */
export function noteMaps(reply) {
  const known = new Map(maps.all.map((map) => [map.id, map]));
  maps.revision = reply.revision;
  maps.all = reply.maps.map(({ id, name, kind, shares }) => {
    const before = known.get(id);
    if (before && !shares) return before;
    const now = expand(shares ?? []);
    const moves = before ? movesBetween(before.owners, now.owners) : [];
    for (const move of moves) log(name, move);
    const earlier = before?.moves.filter((move) => Date.now() - move.at < recent) ?? [];
    return { id, name, kind, ...now, moves: [...earlier, ...moves] };
  });
}
