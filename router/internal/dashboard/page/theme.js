// The choice of light or dark, which the browser remembers.

import { byId } from "./dom.js";

const key = "weir-theme";
const choice = /** @type {HTMLSelectElement} */ (byId("theme"));

function apply() {
  document.documentElement.dataset.theme = choice.value;
  dispatchEvent(new Event("themechange"));
}

choice.value = localStorage.getItem(key) ?? "";
choice.addEventListener("change", () => {
  localStorage.setItem(key, choice.value);
  apply();
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", apply);
apply();
