// The answers to a script, as they come.

import { el, write } from "./dom.js";
import { count, plural } from "./format.js";
import { grid } from "./grid.js";

/** @import {AnswerPart, Column, Row} from "./api.js" */

/** How many of an answer's latest rows are kept, and how many answers. */
const [keptRows, keptAnswers] = [1000, 100];
/** The least milliseconds between two drawings, however fast rows come. */
const pace = 250;

/** @param {Column[]} columns */
function rowsAnswer(columns) {
  const [table, tally] = [grid("Rows of the answer", columns), el("header", { class: "soft" }, "0 rows")];
  /** @type {Row[]} */
  let waiting = [];
  let [total, drawn, timer] = [0, -Infinity, 0];

  function draw() {
    const box = table.element;
    const following = drawn > 0 && box.scrollTop + box.clientHeight >= box.scrollHeight - 2;
    table.add(waiting, keptRows);
    if (following) box.scrollTop = box.scrollHeight;
    write(tally, total > keptRows ? `The latest ${count(keptRows)} of ${plural(total, "row")}` : plural(total, "row"));
    [waiting, drawn, timer] = [[], performance.now(), 0];
  }
  return {
    element: el("section", { class: "panel" }, tally, table.element),
    /** @param {Row[]} rows @param {number} given counts those that the server left out too */
    add(rows, given) {
      waiting = [...waiting, ...rows].slice(-keptRows);
      total += given;
      timer ||= setTimeout(draw, Math.max(drawn + pace - performance.now(), 0));
    },
  };
}

/** Empties an element, and returns what fills it. @param {Element} output */
export function answers(output) {
  /** @type {ReturnType<typeof rowsAnswer> | undefined} */
  let rows;
  output.replaceChildren();

  /** @param {Element} answer */
  function append(answer) {
    output.append(answer);
    if (output.childElementCount > keptAnswers) output.firstElementChild?.remove();
  }
  /** @param {string} text */
  const fail = (text) => append(el("section", { class: "panel alarm failure", role: "alert" }, el("pre", { tabindex: 0 }, text)));
  return {
    fail,
    /** @param {AnswerPart} part */
    add(part) {
      if (part.done) append(el("p", { class: "status good" }, part.done));
      if (part.text) append(el("section", { class: "panel" }, el("pre", {}, part.text)));
      if (part.columns) {
        rows = rowsAnswer(part.columns);
        append(rows.element);
      }
      if (part.rows) rows?.add(part.rows, part.count ?? 0);
      if (part.error) fail(part.error.text);
    },
  };
}
