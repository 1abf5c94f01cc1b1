// The report's charts, its table of runs and the pictures of one run. page_data.py makes the data.
const $ = (selector) => document.querySelector(selector);
const { colours, shapes, outlierColour, setups, robustness, runs, positions, stills } = JSON.parse($("#data").textContent);
const ROWS_AT_ONCE = 1000, GAP = 0xffff, WRONG = 0x80;
const RING = { fill: "none", stroke: "black", "stroke-width": 0.18 };

const lookOf = (label) =>
  label
    ? { colour: colours[(label - 1) % colours.length], shape: shapes[(label - 1) % shapes.length] }
    : { colour: outlierColour, shape: "x" };
const key = (words, symbol) => html("span", {}, symbol ? svg("svg", { width: 14, height: 14 }, symbol) : [], words);
const fixed = (digits) => (value) => value.toFixed(digits);
const whole = (value) => value.toLocaleString("en");
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

const hasOutliers = runs.some((run) => run.total !== null), hasMasks = runs.some((run) => run.jaccard !== null);
const chartsOutliers = runs.some((run) => run.total !== null && !setups[run.setup].perturbed);
// A method keeps its look at every level of a perturbation.
const methods = [...new Set(setups.map((setup) => setup.method))].map((label, place) => ({ label, ...lookOf(place + 1) }));
for (const setup of setups) Object.assign(setup, lookOf(1 + methods.findIndex(({ label }) => label === setup.method)), { scored: [] });
runs.forEach((run, place) => {
  const solver = setups[run.setup].label;
  // Where the truth has no outliers, the total error is the misclassification rate.
  Object.assign(run, { place, solver, total: run.total ?? run.error });
  run.names = [...run.names, run.sequence, solver, run.status, ...solver.match(/[^\s(),]+/g)].map((name) => name.toLowerCase());
  if (run.total !== null) setups[run.setup].scored.push(run);
});

function drawSection(id, shown, lacking, draw) {
  const [legend, charts] = [$(`${id} .legend`), $(`${id} .charts`)];
  if (!shown.length) {
    $(id).replaceChildren($(`${id} h2`), html("p", { class: "note" }, lacking));
    return;
  }
  legend.replaceChildren(...shown.map((setup) => key(setup.label, mark(setup, 7, 7, 5))));
  let width = 0;
  const redraw = () => width !== (width = charts.clientWidth) && draw(shown);
  redraw();
  addEventListener("resize", redraw);
}

function drawAccuracy(shown) {
  const scored = shown.flatMap((setup) => setup.scored);
  const errors = errorScale(chartsOutliers ? "Total error" : "Misclassified tracks", scored.map((run) => run.total));
  chart($("#distribution"), 330, errors, linearScale("Runs with at most this error, %", [0, 100]), (x, y) =>
    shown.map((setup) => {
      const sorted = setup.scored.map((run) => run.total).sort((a, b) => a - b);
      const level = (count) => y((100 * count) / sorted.length);
      const corners = sorted.flatMap((error, place) => [[x(error), level(place)], [x(error), level(place + 1)]]);
      const steps = corners.slice(Math.max(0, 2 * sorted.lastIndexOf(0) + 1)); // From the share that has no error.
      return [curve(steps, setup.colour), mark(setup, ...steps[0], 5), mark(setup, ...steps.at(-1), 5)];
    }),
  );
  const timed = scored.filter((run) => run.seconds !== null);
  $("#tradeoff").parentNode.hidden = !timed.length;
  if (!timed.length) return;
  const times = logScale("Seconds for a run", timed.map((run) => run.seconds));
  chart($("#tradeoff"), 330, times, errors, (x, y) => [
    timed.map((run) => {
      const tip = svg("title", {}, `${run.sequence}, ${run.solver}: ${run.total.toFixed(2)}%`);
      return mark(setups[run.setup], x(run.seconds), y(run.total), 2.8, { "fill-opacity": 0.45, "data-run": run.place }, tip);
    }),
    shown.filter((setup) => setup.scored.every((run) => run.seconds !== null)).map((setup) => {
      const [seconds, error] = ["seconds", "total"].map((name) => mean(setup.scored.map((run) => run[name])));
      const tip = svg("title", {}, `${setup.label}: ${error.toFixed(2)}%, ${seconds.toPrecision(3)} s`);
      return mark(setup, x(seconds), y(error), 8, { stroke: "black", "stroke-width": 0.15 }, tip);
    }),
  ]);
}

function drawRobustness() {
  const boxes = robustness.map(() => html("div"));
  $("#robustness .charts").replaceChildren(...robustness.map(({ y, scope }, place) => figure([`${y} `, html("span", {}, scope)], boxes[place])));
  robustness.forEach(({ x: title, curves }, place) => {
    const every = curves.flatMap(({ points }) => points);
    const scores = linearScale("", [0, ...every.map(([, value, spread]) => value + spread)]);
    chart(boxes[place], 280, linearScale(title, every.map(([level]) => level)), scores, (x, y) =>
      curves.map(({ label, points }) => {
        const look = methods.find((method) => method.label === label);
        const [middle, low, high] = [0, -1, 1].map((side) => points.map(([level, value, spread]) => [x(level), y(Math.max(0, value + side * spread))]));
        const marks = middle.map((pair, step) => mark(look, ...pair, 4.5, {}, svg("title", {}, `${label}: ${points[step][1].toFixed(2)}`)));
        return [band(low, high, look.colour), curve(middle, look.colour), ...marks];
      }),
    );
  });
}

function drawConvergence(shown) {
  for (const name of ["residual", "penalty"]) {
    const rowsOf = (setup) => setup[name].filter((row) => !row.includes(null));
    const drawn = shown.filter((setup) => rowsOf(setup).length);
    const rows = drawn.flatMap(rowsOf);
    if (!rows.length) continue;
    const iterations = linearScale("Iteration", [0, ...rows.map((row) => row[0])], 1);
    chart($(`#${name}`), 280, iterations, logScale("", rows.flatMap((row) => row.slice(1))), (x, y) =>
      drawn.map((setup) => {
        const [median, low, high] = [1, 2, 3].map((column) => rowsOf(setup).map((row) => [x(row[0]), y(row[column])]));
        return [band(low, high, setup.colour), curve(median, setup.colour), mark(setup, ...median.at(-1), 5)];
      }),
    );
  }
}

// The table of runs

const COLUMNS = [
  { name: "sequence", heading: "Sequence" },
  { name: "solver", heading: "Solver" },
  { name: "error", heading: "Error %", format: fixed(2) },
  ...(hasOutliers ? [{ name: "total", heading: "Total error %", format: fixed(2) }] : []),
  ...(hasMasks ? [{ name: "jaccard", heading: "J", format: fixed(1) }] : []),
  { name: "motions", heading: "Motions", format: whole },
  { name: "true_motions", heading: "True motions", format: whole },
  { name: "points", heading: "Tracks", format: whole },
  { name: "frames", heading: "Frames", format: whole },
  { name: "iterations", heading: "Iterations", format: whole },
  { name: "seconds", heading: "Seconds", format: fixed(3) },
  { name: "status", heading: "Status" },
];
const collator = new Intl.Collator("en", { numeric: true });
const knownNames = new Set(runs.flatMap((run) => run.names));
let order = { name: hasMasks ? "jaccard" : hasOutliers ? "total" : "error", descending: !hasMasks };
let listed = runs, limit = ROWS_AT_ONCE;

function compare(a, b) {
  const column = COLUMNS.find(({ name }) => name === order.name), { descending } = order;
  // A failed run is worse than any error. Other empty cells go last.
  const failure = { error: 101, total: 101, jaccard: -1 }[column.name];
  const valueOf = (run) => (failure && run.status === "failed" ? failure : run[column.name]);
  const [first, second] = [valueOf(a), valueOf(b)];
  if (first === null || second === null) return (first === null) - (second === null);
  return (column.format ? first - second : collator.compare(first, second)) * (descending ? -1 : 1);
}

function cell(run, { name, format }) {
  if (name === "sequence") return html("td", {}, html("button", {}, run.sequence));
  if (format) return html("td", {}, run[name] === null ? "-" : format(run[name]));
  return html("td", { class: name === "status" && run.status !== "ok" ? "text bad" : "text" }, run[name]);
}

// A word that is a whole name matches that name alone. Any other matches a part of one, and * stands for any text.
function filterOf(text) {
  const query = text.trim().toLowerCase();
  const tests = (knownNames.has(query) ? [query] : query.split(/\s+/)).map((word) => {
    if (knownNames.has(word)) return (name) => name === word;
    const pattern = new RegExp(word.split("*").map((part) => part.replace(/\W/g, "\\$&")).join(".*"));
    return (name) => pattern.test(name);
  });
  return (run) => tests.every((test) => run.names.some(test));
}

function drawTable() {
  listed = runs.filter(filterOf($("#filter").value)).sort(compare);
  const rows = listed.slice(0, limit).map((run) => html("tr", { "data-run": run.place }, COLUMNS.map((column) => cell(run, column))));
  $("#runs tbody").replaceWith(html("tbody", {}, rows));
  $("#count").textContent = `${whole(rows.length)} of ${whole(runs.length)} runs`;
  $("#more").hidden = rows.length === listed.length;
  for (const column of COLUMNS) {
    column.header.setAttribute("aria-sort", column.name !== order.name ? "none" : order.descending ? "descending" : "ascending");
  }
}

// The filter and the order are kept in the browser's history, so that Back and Reload restore both.
function changeTable() {
  limit = ROWS_AT_ONCE;
  drawTable();
  $("#runs .scroll").scrollTop = 0;
  history.replaceState({ filter: $("#filter").value, order }, "");
}

function restoreTable() {
  const { filter, order: kept } = history.state ?? { filter: $("#filter").value, order };
  $("#filter").value = filter;
  if (COLUMNS.some(({ name }) => name === kept.name)) order = kept; // The report may have been written anew.
  changeTable();
}

for (const column of COLUMNS) {
  column.header = html("th", column.format ? {} : { class: "text" }, html("button", {}, column.heading));
  column.header.onclick = () => {
    order = { name: column.name, descending: order.name === column.name ? !order.descending : Boolean(column.format) };
    changeTable();
  };
  $("#runs thead tr").append(column.header);
}
$("#filter").oninput = changeTable;
addEventListener("popstate", restoreTable);
$("#more").onclick = () => {
  limit += ROWS_AT_ONCE;
  drawTable();
};

// One run

const bytes = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
const figure = (caption, content) => html("figure", {}, html("figcaption", {}, caption), content);
const quoted = (text) => (/^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

function frames(picture) {
  const marks = bytes(picture.marks), places = new DataView(bytes(positions[picture.positions]).buffer);
  const [width, height] = [400, 400 / picture.aspect];
  const byLabel = [...marks.keys()].sort((a, b) => (marks[a] % WRONG) - (marks[b] % WRONG));
  const position = (track, view) => {
    const [across, down] = [0, 2].map((offset) => places.getUint16(4 * (track * picture.captions.length + view) + offset, true));
    return across === GAP || down === GAP ? null : [(across / GAP) * width, (down / GAP) * height];
  };
  const look = (track) => lookOf(marks[track] % WRONG);
  const displacement = (track) => {
    const ends = [position(track, 0), position(track, 1)];
    if (ends.includes(null) || !(marks[track] % WRONG)) return [];
    return svg("polyline", { points: pointList(ends), stroke: look(track).colour, "stroke-width": 0.5, opacity: 0.35 });
  };
  return picture.captions.map((caption, view) => {
    const seen = byLabel.filter((track) => position(track, view));
    const radius = Math.min(3.4, Math.max(1.2, 0.17 * Math.sqrt((width * height) / seen.length)));
    const lines = picture.matches && view === 0 ? seen.flatMap(displacement) : [];
    const dots = seen.map((track) => mark(look(track), ...position(track, view), radius));
    const rings = seen
      .filter((track) => marks[track] >= WRONG)
      .map((track) => mark({ shape: "o" }, ...position(track, view), 1.8 * radius, { ...RING, class: "wrong" }));
    const still = stills[picture.stills[view]];
    const behind = still ? svg("image", { href: `data:image/jpeg;base64,${still}`, width, height, opacity: 0.6, preserveAspectRatio: "none" }) : [];
    return figure(caption, svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": caption }, behind, lines, dots, rings));
  });
}

function affinity({ png, sizes }) {
  const total = sizes.reduce((sum, [, size]) => sum + size, 0);
  let end = 0;
  const blocks = sizes.map(([label, size]) => {
    const [start, side] = [(100 * end) / total, (100 * size) / total];
    end += size;
    return svg("rect", { x: start, y: start, width: side, height: side, fill: "none", stroke: lookOf(label).colour });
  });
  const image = svg("image", { href: `data:image/png;base64,${png}`, width: 100, height: 100 });
  return figure("Affinity, by group", svg("svg", { class: "affinity", viewBox: "-1 -1 102 102", preserveAspectRatio: "xMinYMin" }, image, blocks));
}

function drawHistory(box, { log, points }) {
  const known = points.filter(([, value]) => value !== null);
  if (!known.length) return;
  const iterations = linearScale("Iteration", [0, ...known.map(([step]) => step)], 1);
  chart(box, 230, iterations, (log ? logScale : linearScale)("", known.map(([, value]) => value)), (x, y) => {
    const pairs = known.map(([step, value]) => [x(step), y(value)]);
    return [curve(pairs, "#222"), mark({ shape: "o", colour: "#222" }, ...pairs.at(-1), 3)];
  });
}

function showRun(run) {
  const facts = COLUMNS.slice(2, -1).filter(({ name }) => run[name] !== null);
  const detail = $("#detail"), { picture } = run;
  $("#run-name").textContent = `${run.sequence}: ${run.solver}`;
  detail.replaceChildren(
    html("p", { class: "note" }, facts.map(({ name, heading, format }) => `${heading}: ${format(run[name])}`).join(" · ")),
    run.flags.length ? html("p", { class: "note" }, "Read with ", html("code", {}, run.flags.join(" "))) : "",
    run.message ? html("p", { class: "bad" }, run.message) : "",
  );
  const among = listed.includes(run) ? listed : runs; // A chart also shows the runs that the filter hides.
  for (const [button, step] of [[$("#previous"), -1], [$("#next"), 1]]) {
    const neighbour = among[among.indexOf(run) + step];
    button.setAttribute("aria-disabled", !neighbour); // A disabled button would lose the focus, and the keys with it.
    button.onclick = () => neighbour && showRun(neighbour);
  }
  if (!$("dialog").open) $("dialog").showModal();
  if (!picture) {
    if (run.status !== "failed") detail.append(html("p", { class: "note" }, "There are no pictures: this folder does not hold the run's tracks."));
    return;
  }

  const keys = picture.legend.map(([label, words]) => key(words, label === null ? null : mark(lookOf(label), 7, 7, 5)));
  if (picture.wrong) keys.push(key(picture.wrong, mark({ shape: "o" }, 7, 7, 6, RING)));
  const drawn = bytes(picture.marks).length, boxes = picture.history.map(() => html("div"));
  const histories = picture.history.map(({ name }, place) => figure(name.replace(/^./, (first) => first.toUpperCase()), boxes[place]));
  const sampled = drawn < run.points ? `A sample of ${whole(drawn)} is drawn. ` : "";
  detail.append(
    html("div", { class: picture.captions.length % 2 ? "frames" : "frames pairs" }, frames(picture)),
    html("div", { class: "legend" }, keys),
    html("div", { class: "charts" }, picture.affinity ? affinity(picture.affinity) : [], histories),
    html("p", { class: "note" }, `${sampled}For the full figure, in this folder: `, html("code", {}, `ssc plot ${quoted(`runs/${run.run}.h5`)}`)),
  );
  picture.history.forEach((series, place) => drawHistory(boxes[place], series));
}

$("main").onclick = ({ target }) => {
  const chosen = target.closest("[data-run]");
  if (chosen) showRun(runs[chosen.dataset.run]);
};
$("#close").onclick = () => $("dialog").close();
addEventListener("keydown", ({ key, altKey, ctrlKey, metaKey }) => {
  if (!$("dialog").open || altKey || ctrlKey || metaKey) return;
  ({ ArrowLeft: $("#previous"), ArrowRight: $("#next") })[key]?.click();
});

restoreTable();
const clean = setups.filter((setup) => !setup.perturbed);
drawSection("#accuracy", clean.filter((setup) => setup.scored.length), "No run has ground truth, so there are no errors to show.", drawAccuracy);
const removeSection = (id) => [$(id), $(`nav [href='${id}']`)].forEach((part) => part.remove());
const curved = new Set(robustness.flatMap(({ curves }) => curves.map(({ label }) => label)));
const optional = [
  ["#convergence", clean.filter((setup) => setup.residual), drawConvergence],
  ["#robustness", methods.filter(({ label }) => curved.has(label)), drawRobustness],
];
for (const [id, shown, draw] of optional) shown.length ? drawSection(id, shown, "", draw) : removeSection(id);
if (!$("#ranking table")) removeSection("#ranking");
