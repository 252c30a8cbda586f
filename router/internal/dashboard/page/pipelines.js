// The table of pipelines. Each figure is for a whole pipeline.

import { cluster } from "./cluster.js";
import { el, heading, linkTo, list, panel, scroller, write } from "./dom.js";
import { gauge, showStatus, sparkline, statusOf } from "./figures.js";
import { behind, bytes, count, plural, rate } from "./format.js";

/** @import {Pipeline} from "./api.js" */

const mostRows = 200;
/** A row that is out of sight, which a screen reader may still come to, is written only this often, in milliseconds. */
const unseenPace = 5000;

/** @param {Pipeline} p */
export const lagOf = (p) => (p.lag_rows ? plural(p.lag_rows, "row") : bytes(p.lag_bytes));

/** @param {Pipeline} pipeline */
function row({ name }) {
  const [status, line, pressure] = [el("span"), sparkline(), gauge()];
  const [rowsIn, rowsOut, lag, watermark, state, late, bad] = Array.from({ length: 7 }, () => el("td", { class: "number" }));
  return {
    element: el("tr", {}, el("th", { scope: "row" }, linkTo(name)), el("td", {}, status), el("td", {}, line.element),
      rowsIn, rowsOut, lag, watermark, el("td", { class: "number" }, pressure.element), state, late, bad),
    /** @param {Pipeline} p @param {boolean} inSight */
    update(p, inSight) {
      showStatus(status, statusOf(p));
      if (inSight) line.update(cluster.rates.get(name)?.in);
      write(rowsIn, rate(p.in_rate));
      write(rowsOut, rate(p.out_rate));
      write(lag, lagOf(p));
      write(watermark, behind(p.watermark, cluster.latest.now));
      pressure.update(p.back_pressure);
      write(state, bytes(p.state_bytes));
      for (const [cell, rows] of /** @type {const} */ ([[late, p.late_rows], [bad, p.bad_rows]])) {
        write(cell, count(rows));
        cell.className = `number ${rows ? "warn" : "soft"}`;
      }
    },
  };
}

/** Returns what makes rows that cost little while they are out of sight. @param {AbortSignal} signal */
function lazyRows(signal) {
  /** @type {WeakMap<Element, (seen: boolean) => void>} */
  const watchers = new WeakMap();
  const observer = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) watchers.get(target)?.(isIntersecting);
  });
  signal.addEventListener("abort", () => observer.disconnect());
  return (/** @type {Pipeline} */ latest) => {
    const { element, update } = row(latest);
    let [inSight, due] = [false, 0];
    watchers.set(element, (seen) => {
      inSight = seen;
      if (seen) update(latest, true);
    });
    observer.observe(element);
    return {
      element,
      /** @param {Pipeline} p */
      update(p) {
        latest = p;
        if (!inSight && Date.now() < due) return;
        due = Date.now() + unseenPace * (0.5 + Math.random() / 2); // Not all at once.
        update(p, inSight);
      },
    };
  };
}

/** @param {HTMLInputElement} filter @param {AbortSignal} signal */
export function pipelinesPanel(filter, signal) {
  const [body, note] = [el("tbody"), el("p", { class: "note" })];
  const columns = heading(["Name", "Status", "Input"], ["In / s", "Out / s", "Lag", "Watermark", "Back-pressure", "State", "Late rows", "Bad rows"]);
  const table = scroller("Table of pipelines", el("table", { id: "pipelines", class: "figures", "aria-label": "Pipelines" }, columns, body));
  const show = list(body, (/** @type {Pipeline} */ p) => p.name, lazyRows(signal));
  return {
    element: panel("Pipelines", [filter], table, note),
    /** @param {Pipeline[]} pipelines */
    update(pipelines) {
      show(pipelines.slice(0, mostRows));
      table.hidden = pipelines.length === 0;
      if (!cluster.heard) write(note, "Waiting for the leader.");
      else if (table.hidden) write(note, filter.value ? "No pipeline has that in its name." : "There is none yet. Make one in the console, with CREATE STREAMING TABLE.");
      else write(note, pipelines.length > mostRows ? `These are the first ${mostRows} of ${count(pipelines.length)}. Filter by name for the others.` : "");
    },
  };
}
