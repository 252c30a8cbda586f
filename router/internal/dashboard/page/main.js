// Starts the page: keeps it current, and shows the view that the address names.

import { Refusal, forgetToken, get, hasToken, keepToken } from "./api.js";
import { cluster, note } from "./cluster.js";
import { consoleView } from "./console.js";
import { detailView } from "./detail.js";
import { byId, write } from "./dom.js";
import { clock } from "./format.js";
import { maps, noteMaps } from "./maps.js";
import { overview } from "./overview.js";
import { poll } from "./poll.js";
import "./theme.js";

/** A view names the pipeline whose steps it needs, if any, as its detail.
 * @typedef {{title: string, element: HTMLElement, detail?: string, update?: () => void, focus?: () => void}} View */

/** It outlasts navigation, so that a query goes on meanwhile. */
const theConsole = consoleView();
let visit = new AbortController();

/** @param {AbortSignal} signal ends with the visit @returns {View} */
function viewOfAddress(signal) {
  const [path, query] = location.hash.split("?");
  const name = new URLSearchParams(query).get("name");
  if (path === "#/table" && name) return detailView(name, signal);
  return path === "#/console" ? theConsole : overview(signal);
}

/** @param {string} trouble @param {string} brief */
function showTrouble(trouble, brief) {
  const since = cluster.heard ? ` The figures are from ${clock(cluster.heard)}.` : "";
  write(byId("trouble"), trouble && `${trouble}${since} Trying again…`);
  write(byId("link"), trouble ? brief : "Live");
  byId("link").className = `status ${trouble ? "warn" : "good"}`;
  document.body.classList.toggle("stale", trouble !== "");
}

/** @param {boolean} signingIn */
function showSignIn(signingIn) {
  byId("sign-in").hidden = !signingIn;
  byId("view").hidden = byId("link").hidden = signingIn;
  byId("sign-out").hidden = signingIn || !hasToken();
}

/** @param {Error} error */
function failed(error) {
  if (!(error instanceof Refusal)) return showTrouble("The server does not answer.", "Server away");
  if (error.status !== 401) return showTrouble(`The server answers ${error.message}.`, "Server away");
  visit.abort();
  showTrouble("", "");
  showSignIn(true);
  write(byId("refused"), hasToken() ? "The server does not take that token." : "");
  forgetToken();
  byId("token").focus();
}

function navigate() {
  visit.abort();
  visit = new AbortController();
  const view = viewOfAddress(visit.signal);
  document.title = `${view.title} · Weir`;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.textContent === view.title && !view.detail ? "page" : null;
  showSignIn(false);
  byId("view").replaceChildren(view.element);
  view.update?.();

  poll(async (signal) => {
    /** @type {import("./api.js").Cluster} */
    const answer = await get("cluster", { detail: view.detail ?? "" }, signal, 6);
    note(answer);
    showTrouble(answer.trouble ?? "", "Leader away");
    byId("read-only").hidden = !answer.read_only;
    view.update?.();
    return 1000;
  }, failed, visit.signal);

  // The server holds this call until something changes. One that was away may have come back as another cluster.
  poll(async (signal) => {
    noteMaps(await get("maps", { since: String(maps.revision) }, signal, 30));
    view.update?.();
    return 250;
  }, () => { maps.revision = 0; }, visit.signal);
  return view;
}

function navigateAndFocus() {
  const view = navigate();
  scrollTo(0, 0);
  if (view.focus) view.focus();
  else byId("view").focus({ preventScroll: true });
}

addEventListener("hashchange", navigateAndFocus);
byId("skip").addEventListener("click", () => byId("view").focus());
byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  const input = /** @type {HTMLInputElement} */ (byId("token"));
  keepToken(input.value.trim());
  input.value = "";
  navigateAndFocus();
});
byId("sign-out").addEventListener("click", () => {
  forgetToken();
  location.reload(); // Nothing that the token showed stays in the page.
});
navigate();
