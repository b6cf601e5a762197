"use strict";
// The report holds a program's own text. It reaches the page only through append and textContent.
const report = JSON.parse(document.getElementById("report").textContent);
const find = selector => document.querySelector(selector);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const sum = numbers => numbers.reduce((a, b) => a + b, 0);
const count = n => n.toLocaleString("en");
function duration(nanos) {
  const [unit, size] = [["s", 1e9], ["ms", 1e6], ["µs", 1e3]].find(([, size]) => nanos >= size) ?? ["ns", 1];
  return nanos ? `${count(Number((nanos / size).toPrecision(3)))} ${unit}` : "0";
}
function place(f) {
  if (!f) return "in the VM";
  const source = f.bci < 0 ? "Native Method" : !f.file ? "Unknown Source" : f.line ? `${f.file}:${f.line}` : f.file;
  return `${f.class}.${f.method}(${source})`;
}
const threadName = t => t.id ? `"${t.name}" #${t.id}` : t.name ? `"${t.name}"` : "other or unknown threads";
const takenAt = frame => frame ? [", taken at ", html("span", {class: "code"}, place(frame))] : [];

function showSummary() {
  const t = report.totals;
  document.title = `Lock report: ${report.program}`;
  find("#program").textContent = report.program;
  find("#run").textContent = [`${duration(report.durationNanos)} on ${report.cores} ${report.cores === 1 ? "core" : "cores"}`,
    report.options.join(" ")].filter(Boolean).join(" · ");
  for (const [name, value] of [
    ["Time blocked", duration(t.blocked.nanos)],
    ["Acquisitions", count(sum(Object.values(t.acquisitions)))],
    ["Revocations", count(t.revocations)],
    ["Inflations", count(t.inflations)],
    ["Spins won / lost", `${count(t.spins.won)} / ${count(t.spins.lost)}`],
    ["Deadlocks", count(report.deadlocks.length)],
  ]) find("#totals").append(html("div", {}, html("dt", {}, name), html("dd", {}, value)));
}

// drawCycle puts threads and what they wait for on a ring, in the order in which the waits lead.
function drawCycle(deadlock) {
  const nodes = new Map(), edges = new Map();
  const node = (key, kind, label, title) => nodes.get(key) ?? nodes.set(key, {key, kind, label, title}).get(key);
  const link = (from, to, label) => edges.set(`${from.key}>${to.key}`, {from, to, label});
  function visit(thread) {
    const key = `thread ${thread.id}`, isNew = !nodes.has(key);
    const from = node(key, "thread", thread.id ? thread.name : `${thread.name} (ended)`, threadName(thread));
    for (const step of deadlock.steps.filter(s => isNew && s.thread.id === thread.id)) {
      const lock = node(step.waitsFor, "lock", step.lock.replace(/^([a-z]\w*\.)+(?!class$)/, ""), step.waitsFor);
      link(from, lock, "waits for");
      for (const keeper of step.heldBy) link(lock, visit(keeper.thread), "held by");
    }
    return from;
  }
  for (const step of deadlock.steps) visit(step.thread);

  const box = {x: 95, y: 16}, longest = 26, n = nodes.size;
  const radius = {x: Math.max(190, 48 * n), y: n < 3 ? 0 : Math.max(90, 19 * n)};
  [...nodes.values()].forEach((node, i) => {
    const angle = 2 * Math.PI * i / n;
    [node.x, node.y] = [-radius.x * Math.cos(angle), -radius.y * Math.sin(angle)];
  });
  const half = {x: radius.x + box.x + 4, y: radius.y + box.y + 12};
  const picture = svg("svg", {viewBox: `${-half.x} ${-half.y} ${2 * half.x} ${2 * half.y}`, role: "img", "aria-label": deadlock.kind},
    svg("marker", {id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 7, markerHeight: 7, orient: "auto"},
      svg("path", {d: "M0 0L8 4L0 8z"})));
  picture.style.flexBasis = `${2 * half.x}px`;
  for (const {from, to, label} of edges.values()) {
    const dx = to.x - from.x, dy = to.y - from.y;
    const inBox = Math.min((box.x + 3) / Math.abs(dx), (box.y + 3) / Math.abs(dy));
    const aside = edges.has(`${to.key}>${from.key}`) ? -10 * Math.sign(dx) : 0; // from the edge that leads back
    const at = part => [from.x + dx * part, from.y + dy * part + aside];
    const [[x1, y1], [x2, y2], [x, y]] = [at(inBox), at(1 - inBox), at(0.5)];
    picture.append(svg("line", {x1, y1, x2, y2, class: from.kind === "thread" ? "waits" : "held"}), svg("text", {x, y, class: "edge"}, label));
  }
  for (const {x, y, kind, label, title} of nodes.values()) {
    const letters = [...label];
    picture.append(svg("g", {class: kind}, svg("title", {}, title),
      svg("rect", {x: x - box.x, y: y - box.y, width: 2 * box.x, height: 2 * box.y, rx: kind === "thread" ? box.y : 2}),
      svg("text", {x, y}, letters.length > longest ? letters.slice(0, longest - 1).join("") + "…" : label)));
  }
  return picture;
}

function describeStep(step) {
  const own = step.stack.find(f => !/^(java|jdk|sun)\./.test(f.class)) ?? step.stack[0];
  return html("li", {}, html("b", {}, threadName(step.thread)), ` waits for ${step.waitsFor}`,
    ...step.heldBy.map(k => html("div", {}, `held by ${k.thread.name || k.thread.id ? threadName(k.thread) : "a thread"}`,
      k.ended ? ", which has ended" : "", ...takenAt(k.frame))),
    html("details", {}, html("summary", {class: "code"}, `at ${place(own)}`), html("div", {class: "stack"}, step.stack.map(place).join("\n"))));
}

function showDeadlocks() {
  find("#deadlocks").hidden = report.deadlocks.length === 0;
  for (const d of report.deadlocks) {
    find("#deadlocks").append(html("article", {class: "deadlock"}, html("h3", {}, d.kind[0].toUpperCase() + d.kind.slice(1)),
      html("div", {}, drawCycle(d), html("ol", {}, ...d.steps.map(describeStep)))));
  }
}

function describeSite(site) {
  const cell = html("div", {}, html("b", {}, site.class || "no blocker"), html("span", {class: "quiet"}, ` ${site.operation}`),
    html("div", {class: "code"}, place(site.frame)));
  if (site.holders.length) {
    cell.append(html("details", {}, html("summary", {class: "quiet"}, "Who held it meanwhile"), html("ul", {},
      ...site.holders.map(h => html("li", {}, `${duration(h.nanos)}: ${threadName(h.thread)}`, ...takenAt(h.frame))))));
  }
  return cell;
}

function describeBlocked(site) {
  const share = html("div", {class: "share"});
  share.style.width = `${100 * site.blocked.nanos / report.totals.blocked.nanos}%`;
  return html("div", {}, duration(site.blocked.nanos), share);
}

const columns = [
  {name: "Lock class and site", help: "The class of the lock, and where it is used", value: s => `${s.class} ${s.operation} ${place(s.frame)}`, show: describeSite},
  {name: "Blocked", help: "Time for which threads were kept out of the lock", value: s => s.blocked.nanos, show: describeBlocked},
  {name: "Blocks", help: "How often a thread blocked", value: s => s.blocked.count},
  {name: "Biased", help: "Acquisitions of a biased lock", value: ({acquisitions: a}) => a.biased + a.firstBiased + a.rebiased},
  {name: "Light", help: "Acquisitions of a lightweight lock", value: s => s.acquisitions.lightweight},
  {name: "Inflated", help: "Acquisitions of a monitor", value: s => s.acquisitions.inflated},
  {name: "Removed", help: "Acquisitions that compiled code left out", value: s => s.acquisitions.removed},
  {name: "Revoked", help: "Biases taken from a thread", value: s => s.revocations},
  {name: "Bulk", help: "Rebiases and revocations of the whole class", value: s => s.bulkRebiases + s.bulkRevocations},
  {name: "Inflations", help: "Monitors made", value: s => s.inflations},
  {name: "Spins won", help: "Spins that got the monitor", value: s => s.spins.won},
  {name: "Lost", help: "Spins that did not", value: s => s.spins.lost},
  {name: "Waiting", help: "Time in wait, or parked for something other than a lock", value: s => s.waiting.nanos, show: s => duration(s.waiting.nanos)},
];

function showSites() {
  const fewest = 15;
  find("#sampled").hidden = !report.sampled;
  let sorted = columns[1], showsAll = false;
  function update() {
    const words = find("#filter").value.toLowerCase().split(/\s+/), byName = sorted === columns[0];
    const sites = report.sites.filter(s => words.every(word => columns[0].value(s).toLowerCase().includes(word)))
      .sort((a, b) => byName ? sorted.value(a).localeCompare(sorted.value(b)) : sorted.value(b) - sorted.value(a));
    const shown = showsAll ? sites : sites.slice(0, fewest), body = html("tbody", {});
    for (const site of shown) {
      body.append(html("tr", {}, ...columns.map(c => html("td", {}, !c.value(site) ? "" : c.show ? c.show(site) : count(c.value(site))))));
    }
    find("#sites tbody").replaceWith(body);
    find("#matches").textContent = sites.length ? `${shown.length} of ${count(sites.length)} sites` : "No site matches";
    find("#more").hidden = shown.length === sites.length;
    for (const c of columns) c.header.ariaSort = c !== sorted ? null : byName ? "ascending" : "descending";
  }
  for (const c of columns) {
    c.header = html("th", {scope: "col"}, html("button", {type: "button", title: c.help}, c.name));
    c.header.onclick = () => { sorted = c; update(); };
    find("#sites thead tr").append(c.header);
  }
  find("#filter").oninput = update;
  find("#more").onclick = () => { showsAll = true; update(); };
  update();
}

// drawLife stacks the states within each column of pixels, by their share of its time.
function drawLife(canvas, life, colours) {
  const nanosPerColumn = report.durationNanos / canvas.width, shares = [];
  let from = life.startNanos / nanosPerColumn;
  for (const span of life.spans) {
    const length = sum(span), to = from + length / nanosPerColumn;
    for (let x = Math.floor(from); x < to && length; x++) {
      const overlap = Math.min(to, x + 1) - Math.max(from, x);
      shares[x] = span.map((nanos, state) => (shares[x]?.[state] ?? 0) + overlap * nanos / length);
    }
    from = to;
  }
  const pen = canvas.getContext("2d");
  pen.clearRect(0, 0, canvas.width, canvas.height);
  shares.forEach((column, x) => {
    let y = canvas.height;
    column.forEach((share, state) => {
      const height = canvas.height * share / sum(column);
      pen.fillStyle = colours[state];
      if (height) pen.fillRect(x, y -= height, 1, height);
    });
  });
}

function showTimeline() {
  const {states, threads, omitted} = report.timeline, blocked = states.indexOf("blocked"), lives = new Map();
  for (const state of states) {
    const swatch = html("span", {class: "swatch"});
    swatch.style.background = `var(--${state})`;
    find("#legend").append(html("span", {}, swatch, state));
  }
  find("#axis").append(html("span", {}, "thread"),
    html("div", {class: "ticks"}, ...[0, 1, 2, 3].map(i => html("span", {}, duration(report.durationNanos * i / 4)))), html("span", {}, "blocked"));
  for (const life of threads) {
    const totals = states.map((_, state) => sum(life.spans.map(span => span[state])));
    const summary = states.flatMap((name, state) => totals[state] ? [`${name} ${duration(totals[state])}`] : []).join(", ");
    const canvas = html("canvas", {width: 1000, height: 16, role: "img", "aria-label": summary});
    lives.set(canvas, life);
    find("#lives").append(html("div", {class: "life", title: `${threadName(life)}: ${summary}`},
      html("span", {}, life.name), canvas, html("span", {}, totals[blocked] ? duration(totals[blocked]) : "")));
  }
  if (omitted) find("#omitted").textContent = `${count(omitted)} more threads, which were blocked for less time, are left out.`;
  function draw() {
    const colours = states.map(state => getComputedStyle(document.body).getPropertyValue(`--${state}`));
    lives.forEach((life, canvas) => drawLife(canvas, life, colours));
  }
  matchMedia("(prefers-color-scheme: dark)").onchange = draw;
  draw();
}

showSummary();
showDeadlocks();
showSites();
showTimeline();
