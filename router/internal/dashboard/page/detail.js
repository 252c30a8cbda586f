// The page of one pipeline or table. Only here are hot keys and rejected rows asked for.

import { get } from "./api.js";
import { cluster } from "./cluster.js";
import { el, panel, write } from "./dom.js";
import { showStatus, statusOf, tiles } from "./figures.js";
import { behind, bytes, count, duration, none, percent, plural, rate, timestamp } from "./format.js";
import { graphPanel } from "./graph.js";
import { mapPanel } from "./map.js";
import { maps } from "./maps.js";
import { lagOf } from "./pipelines.js";
import { poll } from "./poll.js";
import { shownPanel } from "./shown.js";

/** @import {Pipeline} from "./api.js" */

/** The milliseconds between two questions that may have the leader read the store. */
const showPace = 10_000;

/** @param {Pipeline} p @returns {import("./figures.js").Tile[]} */
function totals(p) {
  const rates = cluster.rates.get(p.name);
  return [
    { value: rate(p.in_rate), remark: `${count(p.rows_in)} in all`, history: rates?.in },
    { value: rate(p.out_rate), remark: `${count(p.rows_out)} in all`, history: rates?.out },
    { value: lagOf(p), remark: "of input waiting" },
    { value: behind(p.watermark, cluster.latest.now), remark: p.watermark === undefined ? "there is none" : timestamp(p.watermark) },
    p.steps?.every((step) => step.role !== "exchange") ? { value: none, remark: "it has no exchange" } : { value: percent(p.back_pressure), remark: "at its worst exchange" },
    { value: bytes(p.state_bytes), remark: "on all nodes" },
    { value: count(p.late_rows + p.bad_rows), remark: `${count(p.late_rows)} late, ${count(p.bad_rows)} bad` },
  ];
}

/** Returns a panel that asks again only when more rows have been set aside.
 * @param {string} name @param {() => Pipeline | undefined} find @param {AbortSignal} signal */
function rejectedPanel(name, find, signal) {
  const rejected = shownPanel("Rejected rows", "No row has been late or bad.");
  let known = -1;
  poll(async (asking) => {
    const p = find();
    if (!p || p.late_rows + p.bad_rows === known) return 250;
    const answer = await get("rejected", { name }, asking, 30);
    rejected.update(answer);
    if (!answer.refusal) known = p.late_rows + p.bad_rows;
    return answer.count || answer.refusal ? showPace : 250;
  }, rejected.failed, signal);
  return rejected.element;
}

/** @param {string} name @param {AbortSignal} signal @returns {import("./main.js").View} */
export function detailView(name, signal) {
  const named = (/** @type {{name: string}} */ item) => item.name.toLowerCase() === name.toLowerCase();
  const find = () => cluster.latest.pipelines.find(named);
  const [status, remark, error, sql] = [el("span"), el("span", { class: "soft last" }), el("pre"), el("pre")];
  const figures = tiles(["Rows in / s", "Rows out / s", "Lag", "Watermark", "Back-pressure", "State", "Rejected rows"]);
  const [graph, map, hot] = [graphPanel(signal), mapPanel(signal), shownPanel("Hot keys", "No recent rows.")];
  const [alarm, rejected, statement] = [panel("Error", [], error), rejectedPanel(name, find, signal), panel("Statement", [], sql)];
  const missing = el("p", { class: "panel note" }, "No pipeline, grpc table or stored table has this name.");
  alarm.classList.add("alarm");
  poll(async (asking) => {
    const answer = await get("hot-keys", { name }, asking, 30);
    hot.update(answer);
    return answer.count || answer.refusal ? showPace : 2000;
  }, hot.failed, signal);

  function update() {
    const [p, own] = [find(), maps.all.filter(named)];
    for (const part of [status, remark, figures.element, rejected]) part.hidden = !p;
    graph.element.hidden = statement.hidden = !p?.steps;
    alarm.hidden = !p?.error;
    map.element.hidden = hot.element.hidden = own.length === 0;
    missing.hidden = own.length > 0 || maps.revision === 0;
    map.update(own);
    if (!p) return;
    showStatus(status, statusOf(p));
    write(remark, `${plural(p.restarts, "restart")} · figures for the whole pipeline${p.age ? `, taken ${duration(p.age)} ago` : ""}`);
    write(error, p.error ?? "");
    write(sql, p.sql ?? "");
    figures.update(totals(p));
    graph.update(p.steps ?? []);
  }
  const element = el("div", { class: "stack" }, el("div", { class: "bar" }, el("h1", {}, name), status, remark),
    missing, figures.element, alarm, graph.element, map.element, hot.element, rejected, statement);
  return { title: name, element, detail: name, update };
}
