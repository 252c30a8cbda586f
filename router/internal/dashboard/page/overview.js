// The first page: totals, what needs attention, the pipelines and the map.

import { cluster, sum } from "./cluster.js";
import { el, linkTo, list, panel, scroller, write } from "./dom.js";
import { showStatus, tiles } from "./figures.js";
import { bytes, count, none, plural, rate } from "./format.js";
import { mapPanel } from "./map.js";
import { maps } from "./maps.js";
import { movesPanel } from "./moves.js";
import { pipelinesPanel } from "./pipelines.js";

/** @import {Pipeline} from "./api.js" */

/** It lasts from one visit to the next. */
const filter = el("input", { type: "search", class: "last", placeholder: "Filter by name", "aria-label": "Filter pipelines and tables by name" });

/** @param {{status: string}[]} items */
const byStatus = (items) => [...Map.groupBy(items, (item) => item.status)].map(([status, some]) => `${count(some.length)} ${status}`).join(", ") || "none";

/** @returns {import("./figures.js").Tile[]} */
function totals() {
  const { nodes, pipelines } = cluster.latest;
  const moving = sum(maps.all, (map) => sum([...map.shares.values()], (share) => share.incoming));
  const known = (/** @type {string} */ figure) => (cluster.heard ? figure : none);
  return [
    { value: known(count(nodes.length)), remark: byStatus(nodes) },
    { value: known(count(pipelines.length)), remark: byStatus(pipelines) },
    { value: count(sum(maps.all, (map) => map.owners.size)), remark: moving ? `${count(moving)} moving` : "none moving" },
    { value: known(rate(sum(pipelines, (p) => p.in_rate))), remark: "read by all pipelines", history: cluster.total.in },
    { value: known(rate(sum(pipelines, (p) => p.out_rate))), remark: "written by all pipelines", history: cluster.total.out },
    { value: known(bytes(sum(nodes, (n) => n.state_bytes))), remark: `of a budget of ${bytes(sum(nodes, (n) => n.state_budget))}` },
  ];
}

/** @param {Pipeline} pipeline */
function problem({ name }) {
  const [status, error] = [el("span"), el("pre")];
  return {
    element: el("li", {}, el("div", { class: "bar" }, linkTo(name), status), error),
    /** @param {Pipeline} p */
    update(p) {
      showStatus(status, p.status);
      write(error, p.error ?? "");
    },
  };
}

/** @param {AbortSignal} signal @returns {import("./main.js").View} */
export function overview(signal) {
  const figures = tiles(["Nodes", "Pipelines", "Partitions", "Rows in / s", "Rows out / s", "State"]);
  const [errors, errorCount] = [el("ul", { class: "problems" }), el("span", { class: "soft" })];
  const attention = panel("Errors", [errorCount], scroller("Errors of pipelines", errors));
  attention.classList.add("alarm");
  const showErrors = list(errors, (/** @type {Pipeline} */ p) => p.name, problem);
  const [pipelines, map, moves] = [pipelinesPanel(filter, signal), mapPanel(signal), movesPanel()];

  function update() {
    const wanted = (/** @type {{name: string}} */ { name }) => name.toLowerCase().includes(filter.value.toLowerCase());
    const troubled = cluster.latest.pipelines.filter((p) => p.error);
    figures.update(totals());
    attention.hidden = troubled.length === 0;
    write(errorCount, plural(troubled.length, "pipeline"));
    showErrors(troubled);
    pipelines.update(cluster.latest.pipelines.filter(wanted));
    map.update(maps.all.filter(wanted));
    moves.update();
  }
  filter.addEventListener("input", () => requestAnimationFrame(() => setTimeout(update)), { signal }); // The key shows first.
  const element = el("div", { class: "stack" },
    el("h1", { class: "spoken" }, "Overview"), figures.element, attention, pipelines.element,
    el("div", { class: "beside map-and-moves" }, map.element, moves.element));
  return { title: "Overview", element, update };
}
