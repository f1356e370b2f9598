// What both pages share. Text from the monitor only ever becomes text nodes and attributes' values.
"use strict";

const TOKEN = new URLSearchParams(location.search).get("token");
const $ = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) if (value != null) element.setAttribute(name, value);
  element.append(...children.flat().filter((child) => child != null && child !== false));
  return element;
}
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Leaves what has not changed alone, so that focus and selection stay, and a screen reader does not repeat itself.
function show(element, state, build) {
  const key = JSON.stringify(state);
  if (element.shown !== key) element.replaceChildren(...[build ? build() : state ?? ""].flat().filter((part) => part));
  element.shown = key;
}

function clock(seconds) {
  const whole = Math.max(0, Math.floor(seconds)), two = (value) => String(value).padStart(2, "0");
  const minutes = Math.floor(whole / 60);
  return `${minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes % 60)}`}:${two(whole % 60)}`;
}

function say(text) {
  $("said").textContent = text;
  clearTimeout(say.timer);
  say.timer = setTimeout(() => ($("said").textContent = ""), 6000 + 40 * text.length);
}

// The reply, or null once the reason has been shown.
async function ask(name, body) {
  try {
    const headers = { Authorization: `Bearer ${TOKEN}` };
    const response = await fetch(`/${name}`, { method: "POST", headers, body: JSON.stringify(body) });
    const reply = await response.json();
    if (response.ok) return reply;
    say(reply.error);
  } catch {
    say("The monitor does not answer, so that was not done.");
  }
  return null;
}

// Keeps the page's feed open. `on.state` hears "live", "lost" or "ended". Returns a function that closes it.
function follow(query, on) {
  const SILENT_MS = 5000, RETRY_MS = 1000;
  let socket, timer;
  function close() {
    clearTimeout(timer);
    socket.onmessage = socket.onclose = null;
    if (socket.readyState === WebSocket.CONNECTING) socket.onopen = (event) => event.target.close();
    else socket.close();
  }
  function lost() {
    close();
    on.state("lost");
    timer = setTimeout(open, RETRY_MS);
  }
  function open() {
    let first = true;
    socket = new WebSocket(`ws://${location.host}/feed?${new URLSearchParams({ token: TOKEN, ...query })}`);
    socket.onclose = lost;
    socket.onmessage = (event) => {
      const news = JSON.parse(event.data);
      if (news.ended) return close(), on.state("ended");
      clearTimeout(timer);
      timer = setTimeout(lost, SILENT_MS);
      on.state("live");
      on.news(news, first);
      first = false;
    };
  }
  open();
  return close;
}

// A form's grid of valence by arousal, for the mouse and the arrow keys.
class AffectGrid {
  constructor(form, whose, done) {
    this.holder = form.querySelector(".grid");
    this.button = form.querySelector("button.main");
    form.onsubmit = async (event) => {
      event.preventDefault();
      this.button.disabled = true;
      const reply = await ask("rate", { ...whose(), ...this.chosen, scale: this.scale });
      if (reply) this.choose(null), done(reply);
      else this.button.disabled = false;
    };
  }

  setScale(scale) {
    if (!scale || scale === this.scale) return;
    this.scale = scale;
    const [low, high] = scale.split(":").map(Number), span = high - low;
    const count = (this.count = Number.isInteger(span) && span > 1 && span <= 10 ? span + 1 : 9);
    const step = (at) => +(low + (span * at) / (count - 1)).toFixed(6), middle = (count - 1) / 2;
    this.cells = Array.from({ length: count * count }, (_, at) => {
      const column = at % count, row = Math.floor(at / count);
      const rating = { valence: step(column), arousal: step(count - 1 - row) };
      const cell = html("button", {
        type: "button", role: "radio", class: column === middle || row === middle ? "middle" : null,
        "aria-label": `valence ${rating.valence}, arousal ${rating.arousal}`,
      });
      return Object.assign(cell, { rating, onclick: () => this.choose(cell), onkeydown: (event) => this.move(event, column, row) });
    });
    const label = `From unpleasant (${low}) to pleasant (${high}) by left and right, and from calm to excited by down and up`;
    const cells = html("div", { class: "cells", role: "radiogroup", "aria-label": label }, this.cells);
    cells.style.gridTemplateColumns = `repeat(${count}, 1fr)`;
    const side = (text) => html("span", { class: "side" }, text);
    const parts = [html("span", {}, "excited"), side("unpleasant"), cells, side("pleasant"), html("span", {}, "calm")];
    this.holder.replaceChildren(html("div", { class: "affect" }, parts));
    this.choose(null);
  }

  move(event, column, row) {
    const by = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (event.key === "Enter" && event.target.ariaChecked === "true") return event.preventDefault(), this.button.click();
    if (!by) return;
    event.preventDefault();
    const within = (at) => Math.max(0, Math.min(this.count - 1, at));
    const cell = this.cells[within(row + by[1]) * this.count + within(column + by[0])];
    this.choose(cell);
    cell.focus();
  }

  choose(chosen) {
    const reachable = chosen ?? this.cells[Math.floor(this.count / 2) * (this.count + 1)];
    for (const cell of this.cells) {
      cell.setAttribute("aria-checked", cell === chosen);
      cell.tabIndex = cell === reachable ? 0 : -1;
    }
    this.chosen = chosen?.rating;
    this.button.disabled = !chosen;
  }
}
