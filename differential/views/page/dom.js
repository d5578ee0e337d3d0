// What the other scripts share. They are joined in the order that html.py gives.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

// Strings among the children become text nodes, so nothing from the change is ever parsed as markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

function link(href, className, ...children) {
  return Object.assign(element("a", className, ...children), { href });
}

function button(className, onclick, ...children) {
  return Object.assign(element("button", className, ...children), { type: "button", onclick });
}

function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

// A browser may refuse storage to a file or a sandboxed page. Values then last until the page is closed.
const stored = {
  prefix: "differential.",
  unsaved: new Map(),
  get(key) {
    if (this.unsaved.has(key)) return this.unsaved.get(key);
    try {
      return localStorage.getItem(this.prefix + key);
    } catch {
      return null;
    }
  },
  set(key, value) {
    try {
      localStorage.setItem(this.prefix + key, value);
    } catch {
      this.unsaved.set(key, value);
    }
  },
};
