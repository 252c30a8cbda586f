// A pipeline's graph: a row for each step, sources first, with the flow of rows drawn in lanes
// beside them. It knows no operator, only which steps read which.

import { el, heading, list, panel, scroller, svg, write } from "./dom.js";
import { gauge, pressed } from "./figures.js";
import { bytes, count, rate } from "./format.js";

/** @import {Step} from "./api.js" */

/** In pixels: the first lane's place, the distance between lanes, and the height of a turn. */
const [firstLane, laneWidth, turn] = [22, 22, 26];

/** Returns each step's lane. A lane is taken until the last reader of the step in it. @param {Step[]} steps */
function lanesOf(steps) {
  const lastReader = steps.map((_, i) => steps.findLastIndex((step) => step.inputs?.includes(i)));
  const [lanes, takenUntil] = /** @type {number[][]} */ ([[], []]);
  return steps.map((step, i) => {
    const freed = (step.inputs ?? []).filter((input) => lastReader[input] === i).map((input) => lanes[input]);
    const free = takenUntil.findIndex((until) => until < i);
    lanes[i] = freed.length ? Math.min(...freed) : free >= 0 ? free : takenUntil.length;
    takenUntil[lanes[i]] = lastReader[i];
    return lanes[i];
  });
}

/** @typedef {Step & {place: number}} Placed */

/** @param {Placed} step */
function row({ text, role, inputs, place }) {
  const [, verb = "", rest = text] = text.match(/^([a-z ]*\bjoin|set aside|\w+)(.*)$/s) ?? [];
  const reads = inputs?.length ? `, reading ${inputs.map((i) => `step ${i + 1}`).join(" and ")}` : "";
  const [pace, rows, pressure, state] = Array.from({ length: 4 }, () => el("td", { class: "number" }));
  const bar = gauge();
  if (role === "exchange") pressure.append(bar.element);
  return {
    element: el("tr", {}, el("th", { scope: "row" }, el("span", { class: "spoken" }, `Step ${place + 1}${reads}: `), el("b", {}, verb), rest), pace, rows, pressure, state),
    /** @param {Placed} step */
    update(step) {
      write(pace, rate(step.rate));
      write(rows, count(step.rows));
      bar.update(step.back_pressure);
      write(state, role === "keyed" ? bytes(step.state_bytes) : "");
    },
  };
}

/** @param {Step} from @param {Step} to */
function styleOf(from, to) {
  const exchange = [from, to].find((step) => step.role === "exchange");
  const flow = exchange && exchange.back_pressure >= pressed ? "pressed" : from.rate > 0 ? "flowing" : "";
  return from.role === "exchange" ? `${flow} crossing` : flow;
}

/** @param {AbortSignal} signal */
export function graphPanel(signal) {
  const [body, drawing] = [el("tbody"), svg("svg", { class: "lanes", width: 1, height: 1, "aria-hidden": "true" })];
  const table = el("table", { id: "steps", class: "figures", "aria-label": "Steps" }, heading(["Step"], ["Out / s", "Rows out", "Back-pressure", "State"]), body);
  const box = scroller("Graph of the pipeline", table, drawing);
  box.classList.add("graph");
  const show = list(body, (/** @type {Placed} */ step) => `${step.place} ${step.inputs} ${step.text}`, row);
  /** @type {Step[]} */
  let steps = [];

  function draw() {
    const lanes = lanesOf(steps);
    box.style.setProperty("--indent", `${firstLane + laneWidth * (Math.max(0, ...lanes) + 1)}px`);
    const at = [...body.rows].map((tr, i) => ({ x: firstLane + laneWidth * lanes[i], y: tr.offsetTop + tr.offsetHeight / 2 }));
    const edges = steps.flatMap((step, i) => (step.inputs ?? []).map((input) => {
      const [from, to] = [at[input], at[i]];
      const d = `M${from.x} ${from.y}V${to.y - turn}C${from.x} ${to.y - turn / 2} ${to.x} ${to.y - turn / 2} ${to.x} ${to.y}`;
      return svg("path", { d, class: styleOf(steps[input], step) });
    }));
    const marks = steps.map(({ role }, i) => {
      const [{ x, y }, size] = [at[i], role === "local" ? 7 : 10];
      const shape = { x: x - size / 2, y: y - size / 2, width: size, height: size, rx: ["keyed", "exchange"].includes(role) ? 1 : size };
      return svg("rect", { ...shape, class: role, transform: `rotate(${role === "exchange" ? 45 : 0} ${x} ${y})` });
    });
    drawing.replaceChildren(...edges, ...marks);
  }
  addEventListener("resize", draw, { signal });
  const remark = el("span", { class: "soft" }, "Each figure here is for one step, on all nodes. Rows count from the pipeline’s last start.");
  return {
    element: panel("Graph", [remark], box),
    /** @param {Step[]} next */
    update(next) {
      steps = next;
      show(steps.map((step, place) => ({ ...step, place })));
      draw();
    },
  };
}
