// A panel with the answer to a SHOW statement.

import { el, panel, write } from "./dom.js";
import { gauge } from "./figures.js";
import { count } from "./format.js";
import { grid } from "./grid.js";

/** @type {import("./grid.js").Display} */
function display(text, { name }) {
  if (name !== "share") return text;
  const bar = gauge();
  bar.update(Number(text));
  return bar.element;
}

/** @param {string} title @param {string} empty what it says of no rows */
export function shownPanel(title, empty) {
  const [remark, note] = [el("span", { class: "soft" }), el("p", { class: "note" }, "Asking…")];
  const element = panel(title, [remark], note);
  /** @type {ReturnType<typeof grid> | undefined} */
  let table;
  let before = "";
  return {
    element,
    /** @param {import("./api.js").Shown} answer */
    update(answer) {
      const { rows = [], count: total = 0, refusal } = answer;
      if (before === JSON.stringify(answer)) return;
      before = JSON.stringify(answer);
      write(remark, total > rows.length ? `The latest ${rows.length} of ${count(total)}` : "");
      write(note, refusal ? `${refusal}.` : rows.length ? "" : empty);
      if (rows.length) {
        table ??= grid(`Table of ${title.toLowerCase()}`, answer.columns, display);
        table.add(rows, rows.length);
        if (!table.element.parentNode) element.append(table.element);
      } else {
        table?.element.remove();
      }
    },
    /** @param {Error} error */
    failed(error) {
      before = "";
      write(note, `No answer (${error.message}). Trying again…`);
    },
  };
}
