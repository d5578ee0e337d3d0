// What the other scripts share. They are joined in the order that html.py gives.
"use strict";

const SAID_SECONDS = 6;
const LONGEST_WORD = 16; // Characters: about a row of the sidebar's tree at its narrowest.
const TEXT_FIELDS = "input[type=search], textarea";

const byId = (id) => document.getElementById(id);
const boxOf = (node) => node.getBoundingClientRect();
const data = JSON.parse(byId("data").textContent);
let state = data.state; // What can change while the plan stays: marks, comments and annotations.

// Where the page gets what it lacks, and where it keeps marks. The served page replaces these with calls to its server.
const host = {
  loadRows: async () => {},
  widerRows: async (block) => block.wide,
  declarationAround: async () => null,
  rowsAround: async (place) => place.rows,
  placesOf: async (fact) => fact.places,
  saveSeen: tickInBrowser,
  drafts: () => [],
  controlsOf: () => [],
};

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

function button(className, act, ...children) {
  return Object.assign(element("button", className, ...children), { type: "button", onclick: () => attempt(act) });
}

function iconButton(className, label, act) {
  return Object.assign(button(`icon ${className}`, act), { title: label, ariaLabel: label });
}

// What is between backticks becomes code.
const withCode = (text) => text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? element("code", "", part) : part));

// A long name stays whole if a row has room for it, and otherwise breaks between its parts.
function breakable(text) {
  const parts = (word) => word.split(/(?<=[/_]|\.(?=\w{5}))|(?<=[a-z])(?=[A-Z(])/);
  const whole = (word) => element("span", "whole", ...parts(word).flatMap((part) => [part, element("wbr")]));
  return text.split(/( )/).map((word) => (word.length > LONGEST_WORD ? whole(word) : word));
}

function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

const sumOf = (items, size) => items.reduce((sum, item) => sum + size(item), 0);

// A failure that the reader should be told of, rather than a fault in the page.
class Refusal extends Error {}

async function attempt(act) {
  try {
    await act();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    say(error.message, "warning");
  }
}

let unsaying;

// `offer` is the words of a button, and what it does.
function say(text, kind = "", [words, act] = []) {
  byId("said").className = kind;
  byId("said").replaceChildren(...withCode(text), words ? button("quiet", () => (say(""), act()), words) : "");
  clearTimeout(unsaying);
  unsaying = setTimeout(() => (byId("said").textContent = ""), (kind ? 2 : 1) * SAID_SECONDS * 1000);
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
