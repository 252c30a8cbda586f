// Builds the page from elements and text nodes. No string is ever parsed as markup.

/** @typedef {Node | string} Child */
/** @typedef {Record<string, string | number>} Attributes */

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {Child[]} children */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** @template {keyof HTMLElementTagNameMap} T @param {T} tag @param {Attributes} attributes @param {Child[]} children */
export const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

/** @template {keyof SVGElementTagNameMap} T @param {T} tag @param {Attributes} attributes @param {Child[]} children */
export const svg = (tag, attributes = {}, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** Leaves text that is the same alone, so that a selection lasts and nothing is read out again.
 * @param {Element} element @param {string} text */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @param {string} title @param {Child[]} asides @param {Child[]} body */
export const panel = (title, asides, ...body) =>
  el("section", { class: "panel", "aria-label": title }, el("header", { class: "bar" }, el("h2", {}, title), ...asides), ...body);

/** Returns a box that the keyboard can scroll. @param {string} label @param {Child[]} body */
export const scroller = (label, ...body) => el("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": label }, ...body);

/** @param {string[]} texts @param {string[]} numbers */
export const heading = (texts, numbers) =>
  el("thead", {}, el("tr", {},
    ...texts.map((name) => el("th", { scope: "col" }, name)),
    ...numbers.map((name) => el("th", { scope: "col", class: "number" }, name))));

/** Returns a link to the page of a table or a pipeline. @param {string} name */
export const linkTo = (name) => el("a", { href: `#/table?${new URLSearchParams({ name })}`, title: name }, name);

/** @template T @typedef {{element: Element, update: (item: T) => void}} Part */

/** Returns a function that keeps one child for each item. Children stay put, so they keep the focus.
 * @template T @param {Element} parent @param {(item: T) => string} keyOf @param {(item: T) => Part<T>} create */
export function list(parent, keyOf, create) {
  /** @type {Map<string, Part<T>>} */
  let parts = new Map();
  return (/** @type {T[]} */ items) => {
    const wanted = new Map(items.map((item) => [keyOf(item), parts.get(keyOf(item)) ?? create(item)]));
    for (const [key, part] of parts) if (!wanted.has(key)) part.element.remove();
    parts = wanted;
    let next = parent.firstElementChild;
    for (const item of items) {
      const part = /** @type {Part<T>} */ (parts.get(keyOf(item)));
      if (part.element === next) next = next.nextElementSibling;
      else parent.insertBefore(part.element, next);
      part.update(item);
    }
  };
}
