// The parts of the dashboard that are mostly words.
"use strict";

const TITLES = { wearable: "Wearable", eeg: "EEG", voice: "Voice" };
const STATES = {
  ok: ["good", "✓ usable"], warming_up: ["", "… warming up"], no_speech: ["", "– no speech"],
  no_signal: ["bad", "✕ no signal"], poor_signal: ["bad", "! poor signal"],
};
const MEASURES = {
  heart_rate_bpm: (value) => `heart ${value.toFixed(0)} bpm`,
  rmssd_ms: (value) => `RMSSD ${value.toFixed(0)} ms`,
  beat_source: (value) => `from ${value}`,
  eda_us: (value) => `EDA ${value.toFixed(2)} µS`,
  temperature_c: (value) => `skin ${value.toFixed(1)} °C`,
  good_electrodes: (value) => `${value} good electrodes`,
  bad_electrodes: (value) => value,
  alpha_uv: (value) => `alpha ${value.toFixed(1)} µV`,
  level_db: (value) => `level ${value.toFixed(0)} dB`,
  snr_db: (value) => `${value.toFixed(0)} dB over the noise`,
  speech_share: (value) => `speech ${percent(value)}`,
  baseline: (value) => `baseline: ${value}`,
};

const badge = (kind, words) => html("span", { class: `badge ${kind}` }, words);
const sentence = (words) => `${words[0].toUpperCase()}${words.slice(1)}.`;

function bars(shares) {
  const most = Math.max(...Object.values(shares));
  return html("div", { class: "bars" }, Object.entries(shares).flatMap(([name, share]) => {
    const fill = html("div"), weight = { class: share && share === most ? "top" : null };
    fill.style.width = percent(share ?? 0);
    return [html("span", weight, name), html("div", { class: "bar" }, fill), html("span", weight, percent(share))];
  }));
}

function emotionsPanel({ emotions, modalities }) {
  const names = ["neutral", "happiness", "sadness", "anger", "fear", "disgust", "surprise"];
  const why = "voice" in modalities ? "They come from the voice, while somebody speaks." : "No running model gives these.";
  return [bars(emotions ?? Object.fromEntries(names.map((name) => [name, null]))), !emotions && html("small", {}, why)];
}

function sensorPanel(name, { status, reason, quality, caveat, classes, measures }, electrodes) {
  const grade = quality >= 0.8 ? "The signal is clean" : quality >= 0.5 ? "Most of the signal is clean" : "Little clean signal so far";
  const measured = Object.entries(measures).filter(([, value]) => value != null);
  return html("div", { "data-modality": name },
    html("div", { class: "row" }, html("h3", {}, TITLES[name]), badge(...STATES[status])),
    html("p", {}, reason ? sentence(reason) : `${grade} (quality ${percent(quality)}).`),
    name === "eeg" && Object.keys(electrodes).length > 0 && headMap(electrodes),
    classes && bars(classes),
    html("small", {}, measured.map(([key, value]) => MEASURES[key]?.(value) ?? `${key} ${value}`).join(" · ")),
    html("small", { class: "caveat" }, sentence(caveat)));
}

function attachedPanel(reference, neighbours) {
  if (!reference) return "Only a wearable's model has reference windows.";
  const { classes, labels } = reference, named = (node) => `${classes[labels[node]] ?? "unlabelled"} (#${node})`;
  const keys = classes.map((name, label) => html("span", {}, svg("svg", { viewBox: "-3.5 -3.5 7 7" }, shapeOf(label)), name));
  const words = neighbours
    ? `Nearest: ${neighbours.slice(0, -1).map(named).join(", ")}. Farthest, dashed: ${named(neighbours.at(-1))}.`
    : "There is no good window to attach.";
  return [html("div", { class: "legend" }, keys), html("p", {}, words)];
}

function modelPanel(name, { id, provider, caveat, limits, terms, sources, method, scores }) {
  const cells = (tag, ...texts) => html("tr", {}, texts.map((words) => html(tag, {}, words)));
  const fixed = (value) => value?.toFixed(2) ?? "";
  return html("details", {},
    html("summary", {}, html("b", {}, TITLES[name]), ` ${id} `, html("small", {}, `on ${provider.toUpperCase()} · ${caveat}`)),
    html("ul", {}, limits.map((limit) => html("li", {}, limit))),
    html("table", {}, cells("th", "Held-out data", "Measure", "Score", "95% interval", "Chance"),
      scores.map((one) => cells("td", one.dataset, `${one.metric}, ${one.condition}`, fixed(one.value), one.interval?.map(fixed).join("–") ?? "", fixed(one.chance)))),
    html("p", { class: "soft" }, `${method} All scores: wer-monitor models`),
    html("p", { class: "soft" }, `Data: ${sources.map((one) => `${one.name} (${one.credit})`).join("; ")}. Terms: ${terms}.`));
}

function overviewPanel({ arousal, valence, confidence, modalities, recording_stopped, ended }) {
  if (ended) return [badge("bad", "✕ not measured"), html("p", {}, ended)];
  const states = Object.entries(modalities).map(([name, [status, reason, caveat]]) => [
    html("div", { class: "row" }, TITLES[name], badge(...STATES[status])),
    html("small", {}, sentence(STATES[status][0] === "bad" ? reason : caveat)),
  ]);
  return [
    recording_stopped && badge("bad", "! recording has stopped"),
    circumplex({ arousal, valence, confidence }),
    html("p", {}, `Arousal ${signed(arousal)}, valence ${signed(valence)}, confidence ${confidence?.toFixed(2) ?? "–"}`),
    ...states.flat(),
  ];
}
