// The figures in SVG: circumplex, head map and reference subgraph.
"use strict";

const signed = (value) => (value == null ? "–" : `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`);
const percent = (share) => (share == null ? "–" : `${Math.round(100 * share)}%`);
const plot = (label, ...parts) =>
  svg("svg", { viewBox: "-120 -120 240 240", class: "plot", role: "img", "aria-label": label }, ...parts);

// `trail` holds [valence, arousal] pairs. A value with one axis alone is a band along the other.
function circumplex({ arousal, valence, confidence, quadrants, modalities }, trail = []) {
  const text = (x, y, words, more) => svg("text", { x, y, ...more }, words);
  const parts = [
    svg("rect", { x: -106, y: -106, width: 212, height: 212, rx: 10, class: "frame" }),
    [50, 100].map((r) => svg("circle", { r, class: "rule" })),
    svg("path", { d: "M-106 0H106M0-106V106", class: "rule" }),
    text(0, -114, "high arousal"), text(0, 114, "low arousal"),
    text(0, -114, "unpleasant", { transform: "rotate(-90)" }), text(0, -114, "pleasant", { transform: "rotate(90)" }),
  ];
  for (const [name, share] of Object.entries(quadrants ?? {}))
    parts.push(text(name[0] === "h" ? 94 : -94, name[2] === "h" ? -114 : 114, percent(share), { class: "share" }));
  const x = 100 * valence, y = -100 * arousal, doubt = 6 + 44 * (1 - confidence), inner = [];
  trail.forEach((to, at) => {
    const from = trail[at - 1];
    if (from && ![...from, ...to].includes(null))
      inner.push(svg("path", { d: `M${100 * from[0]} ${-100 * from[1]}L${100 * to[0]} ${-100 * to[1]}`, class: "trail", opacity: (0.8 * at) / trail.length }));
  });
  if (arousal == null && valence == null) inner.push(text(0, -12, "no estimate", { class: "share" }));
  else if (arousal != null && valence != null) inner.push(svg("circle", { cx: x, cy: y, r: doubt, class: "doubt" }));
  else {
    const turn = { transform: arousal == null ? "rotate(-90)" : null }, at = arousal == null ? x : y;
    inner.push(svg("rect", { x: -110, y: at - doubt, width: 220, height: 2 * doubt, class: "doubt", ...turn }));
    inner.push(svg("path", { d: `M-106 ${at}H106`, class: "trail", ...turn }));
  }
  for (const [name, own] of Object.entries(modalities ?? {})) {
    if (own.arousal == null) continue;
    const at = `translate(${own.valence == null ? -99 : 100 * own.valence} ${-100 * own.arousal})`;
    const shape = own.valence == null ? svg("path", { d: "M-6-6h8l6 6-6 6h-8z", class: "own" }) : svg("circle", { r: 5.5, class: "own" });
    inner.push(svg("g", { transform: at }, shape, text(0, 0.5, name[0].toUpperCase(), { class: "letter" })));
  }
  if (arousal != null && valence != null) inner.push(svg("circle", { cx: x, cy: y, r: 5.5, class: "now" }));
  parts.push(svg("svg", { x: -106, y: -106, width: 212, height: 212, viewBox: "-106 -106 212 212" }, inner));
  return plot(`Arousal ${signed(arousal)}, valence ${signed(valence)}`, ...parts);
}

// From above, with the nose up. A 10-10 row runs from its midline point to where it meets the ring at 7 and 8.
function placeOf(electrode) {
  const [, row, place] = electrode.match(/^(.+?)(z|\d+)$/);
  const front = { Fp: 4, AF: 3, F: 2, FC: 1, FT: 1, C: 0, T: 0, CP: -1, TP: -1, P: -2, PO: -3, O: -4, I: -5 }[row];
  if (place === "z") return [0, -front / 4];
  const side = place % 2 ? -1 : 1, steps = Math.ceil(place / 2), angle = (Math.PI / 10) * (5 - front);
  const out = steps === 5 ? 1.25 : 1, share = Math.abs(front) === 4 ? 1 : Math.min(1, steps / 4);
  return [side * Math.sin(angle) * share * out, -((1 - share) * (front / 4) + share * Math.cos(angle)) * out];
}

// `faults` has "" for a good electrode, and null for one that has not been judged.
function headMap(faults) {
  const names = Object.keys(faults), size = names.length > 24 ? 0.62 : 1;
  const spots = names.map((name) => {
    const [x, y] = placeOf(name), fault = faults[name];
    return svg("g", { transform: `translate(${82 * x} ${82 * y}) scale(${size})`, class: fault ? "bad" : fault === "" ? "good" : null },
      svg("title", {}, `${name}: ${fault ?? "not judged yet"}${fault === "" ? "good" : ""}`),
      fault ? svg("rect", { x: -14, y: -12, width: 28, height: 24, rx: 3 }) : svg("circle", { r: 14, "stroke-dasharray": fault === "" ? null : "2 2" }),
      svg("text", { y: 0.5 }, name));
  });
  const label = `Head map. Bad electrodes: ${names.filter((name) => faults[name]).join(" ") || "none"}`;
  return svg("svg", { viewBox: "-120 -120 240 240", class: "head", role: "img", "aria-label": label },
    svg("circle", { r: 103, class: "frame" }), svg("path", { d: "M-12-102L0-116 12-102", class: "frame" }), spots);
}

const SHAPES = ["M-2.4 0a2.4 2.4 0 1 0 4.8 0a2.4 2.4 0 1 0-4.8 0", "M0-3 3 2.4h-6z", "M-2.2-2.2h4.4v4.4h-4.4z",
  "M0-3.2 3.2 0 0 3.2-3.2 0z", "M0 3 3-2.4h-6z", "M-3-1h6v2h-6z"];
const shapeOf = (label, more) => svg("path", { d: SHAPES[Math.max(0, label) % SHAPES.length], class: `c${label}`, ...more });

// `neighbours` are the nearest nodes, and last the farthest.
function subgraph({ labels, places }, neighbours) {
  const at = (node) => `translate(${103 * places[node][0]} ${103 * places[node][1]})`;
  const rings = (neighbours ?? []).map((node, rank) => svg("g", { transform: at(node) },
    shapeOf(labels[node], { transform: "scale(1.6)" }),
    svg("circle", { r: 9, class: rank === neighbours.length - 1 ? "ring far" : "ring" })));
  return plot("The wearable model's reference windows. Those that the present one attached to are ringed.",
    svg("rect", { x: -116, y: -116, width: 232, height: 232, rx: 10, class: "frame" }),
    svg("g", { class: "nodes" }, labels.map((label, node) => shapeOf(label, { transform: at(node) }))), rings);
}
