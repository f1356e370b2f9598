// The figures on a canvas: the timeline and the raw signals.
"use strict";

const TRACE_S = 12;

// Clears the canvas, in the page's present colours and at the screen's own resolution.
function paper(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas, pen = canvas.getContext("2d"), colours = {};
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  for (const name of ["ink", "soft", "line", "well", "blue", "orange", "green"]) {
    canvas.style.color = `var(--${name})`;
    colours[name] = getComputedStyle(canvas).color;
  }
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: `11px ${getComputedStyle(canvas).fontFamily}`, textBaseline: "middle", lineJoin: "round" });
  // A point that is null breaks the line.
  function line(points, colour, lineWidth = 1, dash = []) {
    Object.assign(pen, { strokeStyle: colours[colour], lineWidth }).setLineDash(dash);
    pen.beginPath();
    points.forEach((point, at) => point && (points[at - 1] ? pen.lineTo(...point) : pen.moveTo(...point)));
    pen.stroke();
  }
  const text = (words, x, y, textAlign = "left", colour = "soft") =>
    Object.assign(pen, { fillStyle: colours[colour], textAlign }).fillText(words, x, y);
  const box = (x, y, w, h, colour) => Object.assign(pen, { fillStyle: colours[colour] }).fillRect(x, y, w, h);
  function hatch(x, y, w, h) {
    pen.save();
    pen.beginPath(), pen.rect(x, y, w, h), pen.clip();
    for (let at = Math.floor((x - h) / 7) * 7; at < x + w; at += 7) line([[at, y + h], [at + h, y]], "line", 1.5);
    pen.restore();
  }
  return { pen, width, height, line, text, box, hatch };
}

// The first and last second of each unbroken run of rows that fit.
function runs(rows, fits) {
  const found = [];
  rows.forEach((row, at) => {
    if (!fits(row)) return;
    if (at && fits(rows[at - 1])) found.at(-1)[1] = row[0];
    else found.push([row[0] - 1, row[0]]);
  });
  return found;
}

function drawTimeline(canvas, all, events, modalities, longest_s) {
  const { pen, width, height, line, text, box, hatch } = paper(canvas);
  const now = all.at(-1)?.[0] ?? 0, span = Math.min(longest_s, Math.max(120, now)), from = Math.max(0, now - span);
  const rows = all.filter((row) => row[0] > from), left = 62, top = 20, bottom = height - 24 - 14 * modalities.length;
  const x = (second) => left + ((second - from) / span) * (width - left - 16), y = (value) => top + ((1 - value) / 2) * (bottom - top);
  for (const [first, last] of runs(rows, (row) => row[1] == null && row[2] == null)) hatch(x(first), top, x(last) - x(first), bottom - top);
  for (const value of [-1, 0, 1]) line([[left, y(value)], [x(from + span), y(value)]], "line"), text(["−1", "0", "+1"][value + 1], left - 8, y(value), "right");
  const step = [15, 30, 60, 120, 300, 600, 1200].find((seconds) => (seconds / span) * width > 70) ?? 1800;
  for (let second = Math.ceil(from / step) * step; second <= from + span; second += step) text(clock(second), x(second), height - 7, "center");
  modalities.forEach((name, at) => {
    const lane = bottom + 9 + 14 * at;
    text(name, left - 8, lane + 4, "right");
    hatch(left, lane, x(now) - left, 7);
    for (const [first, last] of runs(rows, (row) => row[4 + at] === "ok")) box(x(first), lane, x(last) - x(first), 7, "green");
  });
  let free = width;
  for (const [second, kind, words] of events.filter(([second]) => second >= from && second <= now + 1).reverse()) {
    const label = `${{ mark: "▸", rating: "★", swap: "⇄" }[kind]} ${[...words].slice(0, 28).join("")}`, length = pen.measureText(label).width;
    const start = Math.min(x(second) - 2, width - length);
    line([[x(second), top - 4], [x(second), bottom]], "soft", 1, [2, 3]);
    if (start + length <= free) text(label, start, 8, "left", "ink"), (free = start - 8);
  }
  line(rows.map((row) => row[2] != null && [x(row[0]), y(row[2])]), "orange", 2, [6, 4]);
  line(rows.map((row) => row[1] != null && [x(row[0]), y(row[1])]), "blue", 2);
}

// Adds what has come to the trace of the same name, and forgets what has left the picture.
function extend(traces, more) {
  const key = `${more.name}, ${more.device} ${more.channels}`, old = traces.get(key);
  const times = [...(old?.times ?? []), ...more.times], first = times.findIndex((time) => time > times.at(-1) - TRACE_S);
  const values = more.values.map((own, at) => [...(old?.values[at] ?? []), ...own].slice(first));
  traces.set(key, { ...more, times: times.slice(first), values });
}

// Each lane is scaled to its own range. An electrode has a lane to itself.
function drawTraces(canvas, traces, now) {
  const lanes = [...traces.keys()].sort().map((key) => traces.get(key))
    .sort((one, other) => one.channels.length - other.channels.length)
    .flatMap((trace) => trace.channels.length
      ? trace.values.map((own, at) => ({ ...trace, name: `EEG ${trace.channels[at]}`, values: [own], tall: 26 }))
      : [{ ...trace, tall: 44 }]);
  canvas.style.height = `${Math.max(30, lanes.reduce((sum, lane) => sum + lane.tall, 0))}px`;
  const { width, line, text } = paper(canvas), left = 118, right = width - 128;
  if (!lanes.length) text("No samples have arrived since this page was opened.", 0, 14);
  let top = 0;
  for (const { name, unit, times, values, period_s, tall } of lanes) {
    const shown = (value, at) => value != null && times[at] > now - TRACE_S && times[at] <= now;
    const known = values.flatMap((own) => own.filter(shown)), low = Math.min(...known), high = Math.max(...known);
    const y = (value) => top + 4 + (high > low ? (high - value) / (high - low) : 0.5) * (tall - 8);
    const round = (value) => value.toFixed(high - low > 20 ? 0 : 2);
    for (const own of values)
      line(own.flatMap((value, at) => [
        ...(times[at] - times[at - 1] > 3 * period_s ? [null] : []),
        shown(value, at) && [right - ((now - times[at]) / TRACE_S) * (right - left), y(value)],
      ]), "blue", 1.1);
    text(name.length > 18 ? `${name.slice(0, 17)}…` : name, 0, top + tall / 2, "left", "ink");
    text(known.length ? `${round(low)} to ${round(high)} ${unit}` : "no samples", width, top + tall / 2, "right");
    top += tall;
  }
}
