// Small displays of one figure each.

import { remembered } from "./cluster.js";
import { el, svg, write } from "./dom.js";
import { percent, tone } from "./format.js";

/** The back-pressure from which it stands out. */
export const pressed = 0.5;

/** Returns a line of recent values, up from zero. The figure beside it speaks for it. */
export function sparkline() {
  const [area, line] = [svg("polygon"), svg("polyline")];
  return {
    element: svg("svg", { class: "spark", viewBox: "0 0 100 20", preserveAspectRatio: "none", "aria-hidden": "true" }, area, line),
    /** @param {number[]} values */
    update(values = []) {
      const [top, step] = [Math.max(...values) || 1, 100 / (Math.min(Math.max(values.length, 20), remembered) - 1)];
      const xOf = (/** @type {number} */ i) => (100 - (values.length - 1 - i) * step).toFixed(1);
      const points = values.map((value, i) => `${xOf(i)},${(20 - (19 * value) / top).toFixed(1)}`).join(" ");
      if (points === line.getAttribute("points")) return;
      line.setAttribute("points", points);
      area.setAttribute("points", `${xOf(0)},20 ${points} 100,20`);
    },
  };
}

/** Returns a bar with its percentage. */
export function gauge() {
  const [filled, figure] = [el("span"), el("span", { class: "figure" })];
  const element = el("span", { class: "gauge" }, el("span", { class: "track" }, filled), figure);
  return {
    element,
    /** @param {number} share from 0 to 1 */
    update(share) {
      filled.style.width = percent(share);
      element.classList.toggle("warn", share >= pressed);
      write(figure, percent(share));
    },
  };
}

/** @param {Element} element @param {string} status */
export function showStatus(element, status) {
  element.setAttribute("class", `status ${tone(status)}`);
  write(element, status);
}

/** @param {import("./api.js").Pipeline} p */
export const statusOf = (p) => (p.status === "running" && p.idle ? "idle" : p.status);

/** @typedef {{value: string, remark: string, history?: number[]}} Tile */

/** Returns a row of headline figures, which update takes in the order of their labels. @param {string[]} labels */
export function tiles(labels) {
  const parts = labels.map((label) => ({ label, value: el("span"), remark: el("dd", { class: "remark" }), line: sparkline() }));
  return {
    element: el("dl", { class: "panel tiles figures" },
      ...parts.map((p) => el("div", {}, el("dt", {}, p.label), el("dd", { class: "value" }, p.value, p.line.element), p.remark))),
    /** @param {Tile[]} figures */
    update(figures) {
      for (const [i, { value, remark, history }] of figures.entries()) {
        write(parts[i].value, value);
        write(parts[i].remark, remark);
        parts[i].line.element.toggleAttribute("hidden", !history);
        parts[i].line.update(history);
      }
    },
  };
}
