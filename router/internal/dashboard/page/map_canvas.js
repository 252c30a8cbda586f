// Draws a square for each partition over the cells of the map's table, and flies those that move
// from one node's cell to another's. The canvas covers only what is in sight, and a margin.

import { el } from "./dom.js";
import { recent } from "./maps.js";

/** @import {TableMap} from "./maps.js" */

/** In pixels: drawn beyond what is in sight; left of the squares; right of them, for the count; and their height. */
const [margin, inset, countWidth, band] = [200, 13, 54, 24];
const flightMillis = 900;
const mostInFlight = 64;
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

/** Squares fill a cell column by column, so that it reads as a bar. Each stands for per partitions.
 * @typedef {{pitch: number, lines: number, per: number}} Scale */

/** Returns the largest squares at which a map's fullest cell fits. @param {TableMap} map @param {number} width @returns {Scale} */
function scaleOf(map, width) {
  const most = Math.max(1, ...[...map.shares.values()].map((share) => share.owns + share.incoming + share.follows));
  const room = (/** @type {number} */ pitch) => Math.max(1, Math.floor(width / pitch)) * (band / pitch);
  const pitch = [8, 6, 4].find((size) => room(size) >= most) ?? 3;
  return { pitch, lines: band / pitch, per: Math.ceil(most / room(pitch)) };
}

/** @param {Scale} scale @param {number} square */
const placeOf = ({ pitch, lines }, square) => [Math.floor(square / lines) * pitch, (square % lines) * pitch];

/** @param {HTMLElement} box @param {HTMLTableElement} table @param {Element} legend has the colours @param {AbortSignal} signal */
export function mapCanvas(box, table, legend, signal) {
  const element = el("canvas", { "aria-hidden": "true" });
  const pen = /** @type {CanvasRenderingContext2D} */ (element.getContext("2d"));
  /** @type {{maps: TableMap[], nodes: string[]}} */
  let shown = { maps: [], nodes: [] };
  /** @type {Record<string, string>} */
  let colours = {};
  let [frame, drawn] = [0, 0];

  function redraw() {
    frame ||= requestAnimationFrame(draw);
  }

  /** Moves the canvas under what is in sight, clears it, and returns its extent in the table. */
  function cover() {
    const [left, top] = [Math.max(box.scrollLeft - margin, 0), Math.max(box.scrollTop - margin, 0)].map(Math.floor);
    const width = Math.min(box.clientWidth + 2 * margin, table.offsetWidth - left - 1);
    const height = Math.min(box.clientHeight + 2 * margin, table.offsetHeight - top - 1);
    Object.assign(element.style, { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px` });
    [element.width, element.height] = [width * devicePixelRatio, height * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.translate(-left, -top);
    return { top, bottom: top + height };
  }

  /** @param {number} x @param {number} y @param {Scale} scale @param {[string, number][]} groups of partitions, each with its kind */
  function drawCell(x, y, scale, groups) {
    const size = scale.pitch - (scale.pitch > 6 ? 2 : 1);
    let [square, partitions] = [0, 0];
    for (const [kind, count] of groups) {
      pen.fillStyle = pen.strokeStyle = colours[kind];
      for (partitions += count; square * scale.per < partitions; square++) {
        const [right, down] = placeOf(scale, square);
        if (kind === "incoming") pen.strokeRect(x + right + 0.5, y + down + 0.5, size - 1, size - 1);
        else pen.fillRect(x + right, y + down, size, size);
      }
    }
  }

  /** Returns whether anything is in flight. @param {TableMap} map @param {number} y @param {Map<string, number>} columns @param {number} width */
  function drawRow(map, y, columns, width) {
    const [scale, now] = [scaleOf(map, width), Date.now()];
    const flights = stillness.matches ? [] : map.moves.filter((move) => now - move.at < flightMillis);
    const arrived = (/** @type {string} */ node, /** @type {typeof map.moves} */ moves) => moves.reduce((n, move) => n + (move.to === node ? move.count : 0), 0);
    for (const [node, share] of map.shares) {
      const marked = Math.min(share.owns, share.leaving + arrived(node, map.moves.filter((move) => now - move.at < recent)));
      const flying = Math.min(marked, arrived(node, flights));
      drawCell(columns.get(node) ?? 0, y, scale,
        [["owned", share.owns - marked], ["moving", marked - flying], ["incoming", flying + share.incoming], ["followed", share.follows]]);
    }
    pen.fillStyle = colours.moving;
    for (const move of flights) {
      const [from, to] = [columns.get(move.from), columns.get(move.to)];
      if (from === undefined || to === undefined) continue;
      const squares = (/** @type {string} */ node) => Math.ceil((map.shares.get(node)?.owns ?? 0) / scale.per);
      const count = Math.min(Math.ceil(move.count / scale.per), mostInFlight);
      for (let i = 0; i < count; i++) {
        const time = Math.min(Math.max(((now - move.at) / flightMillis) * 1.4 - (0.4 * i) / count, 0), 1);
        const gone = time * time * (3 - 2 * time);
        const [[x0, y0], [x1, y1]] = [placeOf(scale, squares(move.from) + i), placeOf(scale, Math.max(squares(move.to) - 1 - i, 0))];
        pen.fillRect(from + x0 + (to + x1 - from - x0) * gone, y + y0 + (y1 - y0) * gone, scale.pitch - 1, scale.pitch - 1);
      }
    }
    return flights.length > 0;
  }

  function draw() {
    [frame, drawn] = [0, Date.now()];
    const cells = [...table.rows[0].cells].slice(1);
    if (cells.length === 0 || table.offsetWidth === 0) return;
    colours = Object.fromEntries([...legend.querySelectorAll("i")].map((swatch) => [swatch.className, getComputedStyle(swatch).color]));
    const columns = new Map(shown.nodes.map((node, i) => [node, cells[i].offsetLeft + inset]));
    const width = cells[0].offsetWidth - inset - countWidth;
    const middles = [...table.tBodies[0].rows].map((row) => row.offsetTop + Math.ceil(row.offsetHeight / 2));
    const sight = cover();
    for (const [i, map] of shown.maps.entries()) {
      if (middles[i] > sight.top - band && middles[i] < sight.bottom + band && drawRow(map, middles[i] - band / 2 + 1, columns, width)) redraw();
    }
    if (shown.maps.length > 0 && performance.getEntriesByName("map drawn").length === 0) performance.mark("map drawn");
  }

  const resizing = new ResizeObserver(redraw);
  resizing.observe(box);
  resizing.observe(table);
  signal.addEventListener("abort", () => resizing.disconnect());
  box.addEventListener("scroll", redraw);
  addEventListener("themechange", redraw, { signal });
  return {
    element,
    /** @param {TableMap[]} maps @param {string[]} nodes */
    show(maps, nodes) {
      const changed = (/** @type {TableMap} */ map, /** @type {number} */ i) => map !== shown.maps[i] || map.moves.some((move) => drawn - move.at < recent);
      if (nodes !== shown.nodes || maps.length !== shown.maps.length || maps.some(changed)) redraw();
      shown = { maps, nodes };
    },
  };
}
