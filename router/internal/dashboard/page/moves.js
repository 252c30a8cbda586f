// The moves that the page has seen, in words.

import { el, list, panel, scroller, write } from "./dom.js";
import { clock, plural } from "./format.js";
import { maps } from "./maps.js";

/** @import {Logged} from "./maps.js" */

/** @param {Logged} move */
function entry({ from, to, at }) {
  const what = el("span", { class: "soft" });
  return {
    element: el("li", {}, el("time", {}, clock(at)), " ", el("b", {}, `${from} → ${to}`), " ", what),
    /** @param {Logged} move */
    update: ({ count, tables }) => write(what, `${plural(count, "partition")} of ${tables.size > 1 ? plural(tables.size, "table") : [...tables][0]}`),
  };
}

export function movesPanel() {
  const [entries, note] = [el("ol", { id: "moves" }), el("p", { class: "note" })];
  const show = list(entries, (/** @type {Logged} */ move) => String(move.id), entry);
  const element = panel("Moves", [], note, scroller("Moves, newest first", el("div", { role: "log" }, entries)));
  element.classList.add("moves");
  return {
    element,
    update() {
      show(maps.log);
      write(note, maps.log.length ? "" : "None since this page was opened. Partitions move when a node joins, leaves or is drained.");
    },
  };
}
