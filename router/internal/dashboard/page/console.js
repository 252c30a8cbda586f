// The SQL console: an editor, and the running of one script at a time.

import { answers } from "./answers.js";
import { Refusal, run } from "./api.js";
import { el, write } from "./dom.js";
import { duration } from "./format.js";

const historyLength = 50;

/** Selects the bytes of a script that an error points at. @param {HTMLTextAreaElement} editor @param {number} start @param {number} end */
function selectBytes(editor, start, end) {
  const encoded = new TextEncoder().encode(editor.value);
  const [from, to] = [start, end].map((offset) => new TextDecoder().decode(encoded.subarray(0, offset)).length);
  editor.focus();
  editor.setSelectionRange(from, to);
}

/** @returns {import("./main.js").View} */
export function consoleView() {
  const editor = el("textarea", { id: "sql", "aria-label": "SQL", "aria-describedby": "keys", spellcheck: "false", autocapitalize: "off", placeholder: "SHOW STREAMING TABLES" });
  const [button, outcome, output] = [el("button", { id: "run", class: "primary" }, "Run"), el("span", { id: "outcome", role: "status" }), el("div", { id: "answers", class: "stack" })];
  const keys = el("span", { id: "keys", class: "soft last" }, "Ctrl+Enter runs · Esc stops · Alt+↑ and Alt+↓ recall");
  /** Scripts may hold secrets, so only memory keeps them. The last is the one being written. */
  let scripts = [""];
  let recalled = 0;
  /** @type {AbortController | undefined} */
  let running;

  /** @param {string} sql @param {AbortSignal} signal @returns {Promise<string>} how it ended */
  async function execute(sql, signal) {
    const [shown, start] = [answers(output), performance.now()];
    try {
      for await (const part of run(sql, signal)) {
        shown.add(part);
        if (part.end) return `Done in ${duration((performance.now() - start) / 1000)}`;
        if (!part.error) continue;
        if (part.error.end && editor.value === sql) selectBytes(editor, part.error.start, part.error.end);
        return "Failed";
      }
    } catch (error) {
      if (signal.aborted) return "Stopped";
      if (error instanceof Refusal) {
        shown.fail(`The server refused the script: ${error.message}`);
        return "Failed";
      }
    }
    shown.fail("The connection to the server was lost. What the script changes may or may not have been changed.");
    return "Failed";
  }

  async function start() {
    if (running || !editor.value.trim()) return;
    scripts = [...scripts.slice(0, -1).filter((script) => script !== editor.value), editor.value, ""].slice(-historyLength);
    recalled = scripts.length - 2;
    running = new AbortController();
    write(button, "Stop");
    write(outcome, "Running…");
    write(outcome, await execute(editor.value, running.signal));
    write(button, "Run");
    running.abort();
    running = undefined;
  }

  /** @param {number} by */
  function recall(by) {
    if (editor.value !== scripts[recalled]) {
      recalled = scripts.length - 1;
      scripts[recalled] = editor.value;
    }
    recalled = Math.min(Math.max(recalled + by, 0), scripts.length - 1);
    editor.value = scripts[recalled];
  }

  const element = el("div", { class: "stack console" }, el("h1", { class: "spoken" }, "Console"), editor, el("div", { class: "bar" }, button, outcome, keys), output);
  button.addEventListener("click", () => (running ? running.abort() : start()));
  element.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) start();
    else if (event.key === "Escape") running?.abort();
    else if (event.altKey && event.target === editor && ["ArrowUp", "ArrowDown"].includes(event.key)) recall(event.key === "ArrowUp" ? -1 : 1);
    else return;
    event.preventDefault();
  });
  return { title: "Console", element, focus: () => editor.focus() };
}
