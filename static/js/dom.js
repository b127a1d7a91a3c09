export const find = (selector, root = document) => root.querySelector(selector);
export const findAll = (selector, root = document) => [...root.querySelectorAll(selector)];

/** Listens on the document, since htmx replaces the body at each navigation. */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

/** Calls back for the first page, and for each that htmx swaps in. */
export function onPage(handle) {
  document.addEventListener("DOMContentLoaded", handle);
  document.addEventListener("htmx:afterSettle", (event) => event.target === document.body && handle());
}

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export const readJson = (id) => JSON.parse(document.getElementById(id)?.dataset.json ?? "[]");

export const announceEdit = (element) => element.dispatchEvent(new Event("input", { bubbles: true }));

export function showError(text) {
  const alert = find("#alert").content.cloneNode(true);
  find("p", alert).textContent = text;
  find("#alerts").replaceChildren(alert);
}

export function visit(url) {
  const link = make("a", { href: url, hidden: true });
  document.body.append(link);
  htmx.process(link);
  link.click();
}
