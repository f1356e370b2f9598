// Follows the person in the address's fragment, or everybody, and draws what the monitor tells.
"use strict";

const HOUR_S = 3600, TRAIL_S = 60, MOST_EVENTS = 1000;
const CONNECTIONS = { live: ["good", "● live"], lost: ["bad", "✕ reconnecting"], ended: ["", "■ ended"] };
const ALARMS = { lost: "The connection is lost, and these values are old. Trying again…", ended: "The monitor has stopped." };
const chosen = () => new URLSearchParams(location.hash.slice(1)).get("person");
const linkTo = (person) => `#${new URLSearchParams(person ? { person } : {})}`;
let known, hangUp, everybody = [];

function showState(state) {
  show($("connection"), state, () => badge(...CONNECTIONS[state]));
  if (state !== "live") show($("alarm"), ALARMS[state]);
  document.body.classList.toggle("stale", state !== "live");
}

function take(news, first) {
  if (first) known = { rows: [], events: [], traces: new Map(), cards: {} };
  everybody = news.people.map((one) => one.person);
  const stopped = news.people.find((one) => one.recording_stopped);
  show($("alarm"), stopped && `RECORDING HAS STOPPED for ${stopped.person}: ${stopped.recording_stopped}`);
  if (news.status) {
    known.rows = [...known.rows, ...news.rows].slice(-HOUR_S);
    known.events = [...known.events, ...news.events].slice(-MOST_EVENTS);
    news.traces.forEach((trace) => extend(known.traces, trace));
    Object.assign(known.cards, news.cards);
  }
  known.news = news;
  if (!document.hidden) draw();
}

function draw() {
  if (!known) return;
  const { people, status } = known.news, several = people.length > 1, shown = status?.person ?? null;
  show($("people"), [everybody, shown], () => [...(several ? [null] : []), ...everybody].map((person) =>
    html("a", { href: linkTo(person), "aria-current": person === shown ? "page" : null }, person ?? "Everybody")));
  $("simulated").hidden = !people.some((one) => Object.values(one.modalities).some((own) => own[2].startsWith("simulated")));
  $("person").hidden = $("elapsed").hidden = $("recording").hidden = !status;
  $("overview").hidden = !!status;
  if (status) return drawPerson(known.news);
  show($("overview"), everybody, () => everybody.map((person) =>
    html("section", { class: "card" }, html("h3", {}, html("a", { href: linkTo(person) }, person)), html("div", { class: "stack" }))));
  people.forEach((one, at) => show($("overview").children[at].lastChild, one, () => overviewPanel(one)));
}

function drawPerson({ people, status, origin, electrodes, neighbours }) {
  const { estimate } = status, { rows, cards } = known, reference = cards.wearable?.reference;
  const events = known.events.map(([time, ...rest]) => [Math.max(0, time - (origin ?? time)), ...rest]);
  show($("elapsed"), clock(status.elapsed));
  show($("recording"), status.recording, () => (status.recording ? badge("good", "◉ recording") : badge("", "not recording")));
  for (const axis of ["arousal", "valence"]) show($(axis), signed(estimate[axis]));
  show($("confidence"), estimate.confidence.toFixed(2));
  show($("circumplex"), estimate, () => circumplex(estimate, rows.slice(-TRAIL_S).map((row) => [row[2], row[1]])));
  show($("emotions"), [estimate.emotions, status.person], () => emotionsPanel(estimate));
  show($("sensors"), [estimate.modalities, electrodes], () =>
    Object.entries(estimate.modalities).map(([name, reading]) => sensorPanel(name, reading, electrodes)));
  show($("reference"), [cards.wearable?.id, neighbours], () => reference && subgraph(reference, neighbours));
  show($("attached"), [cards.wearable?.id, neighbours], () => attachedPanel(reference, neighbours));
  show($("models"), Object.values(cards).map((card) => card.id), () => Object.entries(cards).map((entry) => modelPanel(...entry)));
  show($("events"), events.slice(-50), () => events.slice(-50).reverse().map(([second, kind, words]) =>
    html("li", {}, html("span", { class: "soft" }, `${clock(second)} ${kind} `), words)));
  showControls(status, people.filter((one) => !one.ended).map((one) => one.person));
  drawTimeline($("timeline"), rows, events, Object.keys(estimate.modalities), +$("span").value);
  drawTraces($("traces"), known.traces, Math.max(status.elapsed, ...[...known.traces.values()].map((one) => Math.min(one.times.at(-1), status.elapsed + 1))));
}

function connect() {
  hangUp?.();
  // Until the news is of the new person, a rating would go to the old one.
  $("person").hidden = true;
  hangUp = follow(chosen() ? { person: chosen() } : {}, { state: showState, news: take });
}

function setTheme(theme) {
  document.documentElement.dataset.theme = $("theme").value = localStorage.theme = theme;
  draw();
}

$("theme").onchange = (event) => setTheme(event.target.value);
$("span").onchange = onresize = document.onvisibilitychange = draw;
onhashchange = connect;
setTheme(localStorage.theme ?? "");
connect();
