// The rows of an answer. Cells come as text and stay so, which keeps every digit.

import { el, scroller } from "./dom.js";

/** @import {Column, Row} from "./api.js" */

const numeric = /^(\w*INT(EGER)?\b|DECIMAL|DOUBLE|FLOAT|REAL)/;

/** @param {string} label @param {Column[]} columns @param {boolean} typed shows each column's type */
export function grid(label, columns, typed) {
  const classes = columns.map(({ type }) => (numeric.test(type) ? "number" : ""));
  const headings = columns.map(({ name, type }, i) => el("th", { scope: "col", class: classes[i] }, ...(typed ? [el("b", {}, name), ` ${type.toLowerCase()}`] : [name])));
  const body = el("tbody");
  const element = scroller(label, el("table", { class: "grid", "aria-label": label }, el("thead", {}, el("tr", {}, ...headings)), body));
  return {
    element,
    /** Adds rows at the end, and keeps only the latest. @param {Row[]} rows @param {number} keep */
    add(rows, keep) {
      body.append(...rows.slice(-keep).map((row) => el("tr", {}, ...row.map((cell, i) => el("td", { class: cell === null ? `${classes[i]} null` : classes[i] }, cell ?? "NULL")))));
      for (let extra = body.childElementCount - keep; extra > 0; extra--) body.firstElementChild?.remove();
    },
  };
}
