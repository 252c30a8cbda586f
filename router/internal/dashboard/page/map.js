// The partition map: a table with a row for each map and a column for each node. Its cells say in
// words what the canvas over them draws.

import { cluster } from "./cluster.js";
import { el, linkTo, list, panel, scroller, write } from "./dom.js";
import { showStatus } from "./figures.js";
import { bytes, count } from "./format.js";
import { mapCanvas } from "./map_canvas.js";

/** @import {Member} from "./api.js" */
/** @import {Share, TableMap} from "./maps.js" */

const mostRows = 250;

/** Returns the members, and the nodes that have left but are still in a map. @param {TableMap[]} shown @returns {Member[]} */
function nodesOf(shown) {
  const nodes = new Map(cluster.latest.nodes.map((node) => [node.name, node]));
  for (const name of shown.flatMap((map) => [...map.shares.keys()])) {
    if (!nodes.has(name)) nodes.set(name, { name, status: cluster.heard ? "gone" : "", leader: false, address: "", partitions: 0, state_bytes: 0, state_budget: 0 });
  }
  return [...nodes.values()].sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
}

/** @param {Member} member */
function nodeHeading({ name }) {
  const [status, leader, load] = [el("span"), el("span", { class: "tag" }, "leader"), el("div")];
  const element = el("th", { scope: "col" }, el("div", { class: "bar" }, el("b", {}, name), " ", status, " ", leader), " ", load);
  return {
    element,
    /** @param {Member} node */
    update(node) {
      showStatus(status, node.status);
      leader.hidden = !node.leader;
      element.title = [name, node.address, node.zone, `state may take ${bytes(node.state_budget)}`].filter(Boolean).join(", ");
      write(load, node.state_budget ? `${count(node.partitions)} in all · ${bytes(node.state_bytes)} of state` : "no figures");
    },
  };
}

/** @param {Share} share */
function cell({ owns, leaving, incoming, follows } = { owns: 0, leaving: 0, incoming: 0, follows: 0 }) {
  const more = Object.entries({ leaving, incoming, followed: follows }).filter(([, n]) => n).map(([what, n]) => `, ${count(n)} ${what}`).join("");
  return el("td", { title: `${count(owns)} owned${more}` }, count(owns), el("span", { class: "spoken" }, ` owned${more}`));
}

/** @typedef {{map: TableMap, nodes: string[]}} MapRow */

/** @param {MapRow} first */
function row({ map: { name, kind } }) {
  const element = el("tr", {}, el("th", { scope: "row" }, el("span", {}, linkTo(name), " ", el("small", {}, kind))));
  /** @type {Partial<MapRow>} */
  let shown = {};
  return {
    element,
    /** @param {MapRow} next */
    update(next) {
      if (next.map === shown.map && next.nodes === shown.nodes) return;
      shown = next;
      while (element.cells.length > 1) element.deleteCell(-1);
      element.append(...next.nodes.map((node) => cell(next.map.shares.get(node))));
    },
  };
}

/** @param {AbortSignal} signal */
export function mapPanel(signal) {
  const [headings, body, note] = [el("tr"), el("tbody"), el("p", { class: "note" })];
  const table = el("table", { id: "map", "aria-label": "Partitions by table and node" }, el("thead", {}, headings), body);
  const legend = el("ul", { class: "legend last", "aria-hidden": "true" },
    ...["owned", "followed", "moving", "incoming"].map((kind) => el("li", {}, el("i", { class: kind }), kind)));
  const sheet = el("div", { class: "sheet" }, table);
  const box = scroller("Partition map", sheet);
  const canvas = mapCanvas(box, table, legend, signal);
  sheet.append(canvas.element);
  box.classList.add("map", "figures");

  const corner = { element: el("th", { scope: "col" }, "Table"), update() {} };
  const showNodes = list(headings, (/** @type {Member | null} */ node) => node?.name ?? "", (node) => (node ? /** @type {import("./dom.js").Part<Member | null>} */ (nodeHeading(node)) : corner));
  const showRows = list(body, (/** @type {MapRow} */ r) => r.map.id, row);
  /** @type {string[]} */
  let nodes = [];
  return {
    element: panel("Partitions", [legend], box, note),
    /** @param {TableMap[]} all */
    update(all) {
      const shown = all.slice(0, mostRows);
      const members = nodesOf(shown);
      if (members.length !== nodes.length || members.some((node, i) => node.name !== nodes[i])) nodes = members.map((node) => node.name);
      sheet.style.minWidth = `${17 + 14 * nodes.length}rem`;
      showNodes([null, ...members]);
      showRows(shown.map((map) => ({ map, nodes })));
      if (all.length > mostRows) write(note, `These are the first ${mostRows} of ${count(all.length)} maps. Filter by name for the others.`);
      else write(note, all.length ? "" : "No partitions to show.");
      canvas.show(shown, nodes);
    },
  };
}
