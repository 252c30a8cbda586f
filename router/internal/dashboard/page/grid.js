// The rows of an answer. Cells come as text and stay so, which keeps every digit.

import { el, scroller } from "./dom.js";

/** @import {Column, Row} from "./api.js" */

const numeric = /^(\w*INT(EGER)?\b|DECIMAL|DOUBLE|FLOAT|REAL)/;

/** @typedef {(text: string, column: Column) => import("./dom.js").Child} Display */

/** Without a display it is a query's answer, with its values as they are and its columns' types.
 * @param {string} label @param {Column[]} columns @param {Display} [display] */
export function grid(label, columns, display) {
  const classes = columns.map(({ type }) => (numeric.test(type) ? "number" : ""));
  const headings = columns.map(({ name, type }, i) => el("th", { scope: "col", class: classes[i] }, ...(display ? [name] : [el("b", {}, name), ` ${type.toLowerCase()}`])));
  const body = el("tbody");
  /** @param {string | null} text @param {number} i */
  const cell = (text, i) => (text === null
    ? el("td", { class: `${classes[i]} null` }, display ? "" : "NULL")
    : el("td", { class: classes[i] }, display?.(text, columns[i]) ?? text));
  const element = scroller(label, el("table", { class: "grid", "aria-label": label }, el("thead", {}, el("tr", {}, ...headings)), body));
  return {
    element,
    /** Adds rows at the end, and keeps only the latest. @param {Row[]} rows @param {number} keep */
    add(rows, keep) {
      body.append(...rows.slice(-keep).map((row) => el("tr", {}, ...row.map(cell))));
      for (let extra = body.childElementCount - keep; extra > 0; extra--) body.firstElementChild?.remove();
    },
  };
}
