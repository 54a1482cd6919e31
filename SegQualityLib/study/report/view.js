// The view of one measure, segment and division into subgroups. view.py describes its data.
"use strict";
{
  const [data, pictures] = ["data", "pictures"].map(id => JSON.parse(document.getElementById(id).textContent));
  const { cases, methods, segments, measures, order } = data;
  const $ = selector => document.querySelector(selector);
  const form = $("#choices").elements, plot = $("#plot");
  const ALL = segments.length, MARKS = { ahead: "*", behind: "†" };
  const GOLDEN = (Math.sqrt(5) - 1) / 2;  // It spreads any number of dots evenly.
  const colorOf = method => data.colors[method % data.colors.length];
  const nameOf = segment => segments[segment]?.replace(/^\d+$/, "Label $&") ?? "All segments";
  const at = (segment, method, n) => (segment * methods.length + method) * cases.length + n;
  // Plotly reads tags in its labels. Everywhere else, users' text goes into text nodes.
  const plain = text => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const short = text => text.length > 24 ? text.slice(0, 23) + "…" : text;

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  async function unpacked(text) {
    const coded = atob(text), packed = new Uint8Array(coded.length);
    for (let n = 0; n < coded.length; n++) packed[n] = coded.charCodeAt(n);
    const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
    const planes = new Uint8Array(await new Response(stream).arrayBuffer());
    const bytes = new Uint8Array(planes.length), count = planes.length / 4;
    for (let n = 0; n < bytes.length; n++) bytes[n] = planes[(n & 3) * count + (n >> 2)];
    return new Float32Array(bytes.buffer);
  }

  // ---- Tables

  function fill(table, headings, rows) {
    const heading = ([title, className = "", meaning = ""]) => element("th", { className, title: meaning }, element("button", {}, title));
    const sorted = table.querySelector("[aria-sort]");
    table.replaceChildren(
      element("thead", {}, element("tr", {}, ...headings.map(heading))),
      element("tbody", {}, ...rows),
    );
    const again = [...table.rows[0].cells].find(cell => cell.textContent === sorted?.textContent);
    if (again) sortBy(again, sorted.ariaSort);
  }
  const textCell = text => element("td", { className: "text" }, text);
  const countCell = count => element("td", { className: count ? "bad" : "" }, count);

  function methodCell(method) {
    const cell = element("td", { className: "text method" }, methods[method]);
    cell.style.setProperty("--c", colorOf(method));
    return cell;
  }

  function scoreCell(cell, withLosses) {
    const [middle, spread, distinction] = cell[form.statistic.value];
    const made = element("td", { className: distinction }, middle + (MARKS[distinction] ?? ""), " ", element("small", {}, spread));
    ["missed", "spurious"].forEach((word, n) => {
      if (withLosses && cell.lost[n]) made.append(" ", element("small", { className: "bad" }, `${cell.lost[n]} ${word}`));
    });
    return made;
  }

  function showOverview({ measure, segment, strips }) {
    const shown = [...new Set([...measures.slice(0, data.headline), measure])];
    const divided = strips[0].group > 0;
    fill(
      $("#overview"),
      [["Method", "text"], ...divided ? [[form.subgroup.value, "text"]] : [], ...shown.map(m => [m.heading, "", m.meaning]), ["Missed"], ["Spurious"]],
      strips.map(({ group, method, label }) => element("tr", {},
        methodCell(method),
        ...divided ? [textCell(label)] : [],
        ...shown.map(m => scoreCell(m.cells[group][segment][method])),
        ...measure.cells[group][segment][method].lost.map(countCell),
      )),
    );
    $("#scope").textContent = (segment === ALL ? "A case's value is that of all its segments together." : `${nameOf(segment)}.`)
      + (divided ? " Subgroups are not tested." : "");
  }

  function showSegments({ measure, segment, strips }) {
    $("#by-segment").hidden = ALL < 2;
    $("#by-segment h2").textContent = `${measure.heading} in each of ${ALL} segments`;
    $("#segments").className = strips.length > 3 ? "stacked" : "";
    fill(
      $("#segments"),
      [["Segment", "text"], ...strips.map(({ method, label }) => [`${methods[method]}\n${label}`.trim()])],
      segments.map((name, n) => element("tr",
        { className: n === segment ? "chosen" : "", onclick: () => choose(n) },
        textCell(name),
        ...strips.map(({ group, method }) => scoreCell(measure.cells[group][n][method], true)),
      )),
    );
  }

  function choose(segment) {
    form.segment.value = segment;
    show();
    $("#view").scrollIntoView();
  }

  function showTests({ measure, segment }) {
    if (!$("#tests")) return;
    const shown = segment === ALL ? [ALL, ...segments.keys()] : [segment];
    const rows = shown.flatMap(n => measure.tests[n].map(([first, second, count, wins, losses, favours, p, holm, significant]) =>
      element("tr", { className: significant ? "significant" : "" },
        ...[nameOf(n), first, second, favours].map(textCell),
        ...[count, wins, losses, p, holm].map(value => element("td", {}, value)),
      )));
    const titles = ["Segment", "Method", "Against", "Favours"].map(title => [title, "text"]);
    fill($("#tests table"), [...titles, ["Cases"], ["Better in"], ["Worse in"], ["p"], ["p (Holm)"]], rows);
    const significant = rows.filter(row => row.className).length;
    $("#tests summary").textContent = `Paired tests of ${measure.heading}: ${significant} of ${rows.length} significant`;
  }

  // ---- The plot and the picture

  function inWords({ measure, values, status }, segment, method, n) {
    const value = values[at(segment, method, n)] / 10 ** measure.decimals;
    const state = segment < ALL && status[at(segment, method, n)];
    return `${measure.heading} ${isFinite(value) ? value.toFixed(measure.decimals) : "∞"}${state ? ", " + data.statuses[state] : ""}`;
  }

  let plotted;

  function showPlot(view) {
    const { measure, segment, strips, values } = view;
    const dots = strips.map(({ group, method }) => data.groups[group].cases.filter(n => !isNaN(values[at(segment, method, n)])));
    const xs = dots.map((own, row) => own.map(n => values[at(segment, strips[row].method, n)] / 10 ** measure.decimals));
    const finite = xs.flat().filter(isFinite), endless = finite.length < xs.flat().length;
    const low = finite.reduce((a, b) => Math.min(a, b), finite[0] ?? 0), high = finite.reduce((a, b) => Math.max(a, b), low);
    const span = high - low || 1, edge = high + 0.1 * span;  // Infinite values stand at the edge.
    const placed = x => Math.min(x, edge);
    const shapes = strips.flatMap(({ group, method }, row) => {
      const [x0, middle, x1] = measure.cells[group][segment][method].box.map(Number).map(placed);
      const across = { y0: row - 0.36, y1: row + 0.36, layer: "below" };
      return isNaN(middle) ? [] : [
        { type: "rect", x0, x1, ...across, fillcolor: colorOf(method), opacity: 0.16, line: { width: 0 } },
        { type: "line", x0: middle, x1: middle, ...across, layer: "above", line: { color: "#1d2430", width: 2 } },
      ];
    });
    const lane = { x0: edge - 0.04 * span, x1: edge + 0.04 * span, y0: 0, y1: 1, yref: "paper" };
    if (endless) shapes.push({ type: "rect", ...lane, fillcolor: "#eef0f4", layer: "below", line: { width: 0 } });
    const traces = strips.map(({ method }, row) => ({
      mode: "markers",
      x: xs[row].map(placed),
      y: dots[row].map((_, place) => row + 0.6 * ((0.5 + place * GOLDEN) % 1 - 0.5)),
      customdata: dots[row],
      hovertext: dots[row].map(n => `${plain(cases[n])}<br>${plain(inWords(view, segment, method, n))}`),
      hoverinfo: "text",
      marker: { color: colorOf(method), ...dots[row].length > 150 ? { size: 4, opacity: 0.5 } : { size: 8, opacity: 0.8 } },
    }));
    $("#plot-title").textContent = `${measure.heading}: ${nameOf(segment)}`;
    $("#meaning").textContent = `${measure.meaning} The ${measure.better} the better.`
      + (segment === ALL ? ` Each case's segments are ${measure.summed ? "summed" : "averaged"}.` : "");
    const drawn = Plotly.react(plot, traces, {
      shapes,
      annotations: endless ? [{ x: edge, y: 0, yref: "paper", yanchor: "top", text: "∞", bgcolor: "#fff", font: { size: 16 }, showarrow: false }] : [],
      width: plot.clientWidth,
      height: 70 + Math.max(48 * strips.length, Math.min(280, 110 * strips.length)),
      margin: { l: 10, r: 10, t: 24, b: 44 },
      font: { family: "system-ui, sans-serif", size: 13 },
      showlegend: false,
      hovermode: "closest",
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
      xaxis: {
        title: { text: plain(measure.heading) }, zeroline: false, showticklabels: finite.length > 0,
        range: [low - 0.04 * span, (endless ? edge : high) + 0.04 * span],
      },
      yaxis: {
        range: [strips.length - 0.5, -0.5], tickvals: [...strips.keys()],
        ticktext: strips.map(({ method, label }) => [methods[method], label].filter(Boolean).map(short).map(plain).join("<br>") + " "),
        automargin: true, fixedrange: true, showgrid: false, zeroline: false,
      },
    }, { displaylogo: false, modeBarButtons: [["toImage", "resetScale2d"]], toImageButtonOptions: { scale: 3, filename: measure.name } });
    if (!plotted) plot.on("plotly_click", ({ points: [dot] }) => showPicture(plotted, plotted.strips[dot.curveNumber].method, dot.customdata));
    plotted = view;
    return drawn;
  }

  const badness = ({ measure, values }, ...place) => values[at(...place)] * (measure.better === "higher" ? -1 : 1);
  const worstFirst = (items, bad) => items.filter(item => !isNaN(bad(item))).sort((a, b) => (bad(b) > bad(a)) - (bad(b) < bad(a)));
  const pictureOf = ({ measure }, ...place) =>
    [measure.error, "both", "distance", "extra", "lacking"].map(error => pictures[[...place, error].join(" ")]).find(Boolean);

  function showPicture(view, method, n) {
    const ranked = view.segment < ALL ? [view.segment] : worstFirst([...segments.keys()], s => badness(view, s, method, n));
    const segment = ranked.find(s => pictureOf(view, s, method, n)) ?? ranked[0];
    const picture = pictureOf(view, segment, method, n);
    $("#picture-title").textContent = `${cases[n]}: ${methods[method]}, ${nameOf(segment)}`;
    $("#picture figcaption").textContent = `${inWords(view, segment, method, n)}. ${picture?.caption ?? ""}`
      + (segment === ranked[0] ? "" : ` The case's worst segment is ${nameOf(ranked[0])}, which has no picture.`);
    $("#picture .slice").replaceChildren(...picture ? [
      ...picture.scan ? [element("img", { src: picture.scan, alt: "The scan" })] : [],
      element("img", { src: picture.errors, className: "errors", alt: "False positives and false negatives" }),
      ...[...picture.sides].map((side, place) => element("b", { className: `side${place}` }, side)),
      element("i", { style: `width: ${picture.bar[0]}%` }, picture.bar[1]),
    ] : [element("p", {}, "The report has pictures of the worst cases only. Slicer's Study tab shows any case.")]);
    const row = view.strips.findIndex(strip => strip.method === method && data.groups[strip.group].cases.includes(n));
    const trace = plot.data[row], place = trace.customdata.indexOf(n);
    const ring = { type: "circle", name: "ring", xsizemode: "pixel", ysizemode: "pixel", xanchor: trace.x[place], yanchor: trace.y[place], x0: -8, x1: 8, y0: -8, y1: 8, line: { color: "#1d2430", width: 1.5 } };
    return Plotly.relayout(plot, { shapes: [...plot.layout.shapes.filter(shape => shape.name !== "ring"), ring] });
  }

  // The best method's worst case, unless it has none with a picture.
  function showFirstPicture(view) {
    const shown = view.segment < ALL ? [view.segment] : [...segments.keys()];
    const places = order.flatMap(method => worstFirst([...cases.keys()], n => badness(view, view.segment, method, n)).map(n => [method, n]));
    const place = places.find(own => shown.some(segment => pictureOf(view, segment, ...own))) ?? places[0];
    $("#picture").hidden = !place;
    return place && showPicture(view, ...place);
  }

  // ---- Choosing

  const statuses = unpacked(data.status);
  let latest = 0;

  async function show() {
    const turn = ++latest, measure = measures[form.measure.value];
    $("#view").ariaBusy = "true";
    const heading = form.subgroup.selectedIndex ? form.subgroup.value : null;
    const groups = [...data.groups.keys()].filter(n => data.groups[n].heading === heading);
    const label = n => n ? `${data.groups[n].value || "not given"} (${data.groups[n].cases.length})` : "";
    const view = {
      measure,
      segment: Number(form.segment.value),
      strips: order.flatMap(method => groups.map(group => ({ group, method, label: label(group) }))),
      values: await (measure.unpacked ??= unpacked(measure.values)),
      status: await statuses,
    };
    if (turn !== latest) return;
    showOverview(view);
    showSegments(view);
    showTests(view);
    await showPlot(view);
    if (turn === latest) await showFirstPicture(view);
    if (turn === latest) $("#view").ariaBusy = "false";
  }

  function offer(select, options) {
    select.append(...options.map(([text, value]) => new Option(text, value)));
    select.parentNode.hidden = options.length < 2;
  }
  const headings = new Set(data.groups.slice(1).map(group => group.heading));
  offer(form.measure, measures.map((measure, n) => [measure.heading, n]));
  offer(form.segment, [...ALL > 1 ? [ALL] : [], ...segments.keys()].map(n => [nameOf(n), n]));
  offer(form.subgroup, [["None", ""], ...[...headings].map(heading => [heading, heading])]);
  $("#choices").addEventListener("change", show);
  addEventListener("resize", () => plot.layout && plot.layout.width !== plot.clientWidth && show());
  show();
}
