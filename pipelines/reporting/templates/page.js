const PAGE = 20;
const DAY = 86400;
const find = (id) => document.getElementById(id);

function setUpFilters() {
  const [search, category, when, more] = ["search", "category", "when", "more"].map(find);
  const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const stories = [...find("stories").children].map((item) => ({
    item,
    words: plain([...item.querySelectorAll(".text, bdi")].map((part) => part.textContent).join(" ")),
    category: item.dataset.category,
    time: Number(item.dataset.time),
  }));
  let limit = PAGE;

  function show(count) {
    limit = count;
    const words = plain(search.value).split(/\s+/);
    const [from, until] = when?.value ? when.value.split("-").map(Number) : [0, Infinity];
    const matches = stories.filter(
      (story) =>
        (!category?.value || story.category === category.value) &&
        story.time >= from &&
        story.time < until &&
        words.every((word) => story.words.includes(word)),
    );
    const shown = new Set(matches.slice(0, limit));
    for (const story of stories) story.item.hidden = !shown.has(story);
    find("stories").hidden = !matches.length;
    more.hidden = matches.length <= limit;
    find("status").textContent = matches.length
      ? `Showing ${shown.size.toLocaleString("en")} of ${matches.length.toLocaleString("en")}`
      : "No tweet on this page matches.";
    return matches;
  }

  const form = find("filters");
  form.hidden = false;
  form.addEventListener("input", () => show(PAGE));
  form.addEventListener("submit", (event) => event.preventDefault());
  more.addEventListener("click", () => {
    const shown = limit;
    const { item } = show(shown + 2 * PAGE)[shown];
    item.tabIndex = -1;
    item.focus();
  });
  for (const link of document.querySelectorAll("[data-when]")) {
    link.addEventListener("click", () => {
      form.reset();
      when.value = link.dataset.when;
      show(PAGE);
    });
  }
  show(PAGE);
}

async function loadPlotly() {
  const packed = Uint8Array.from(atob(find("library").textContent), (byte) => byte.charCodeAt(0));
  const script = document.createElement("script");
  script.text = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  document.head.append(script);
}

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);
// Plotly shows a time without a zone as it is written, wherever the reader is.
const utc = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 19);
// Plotly reads markup in its labels.
const escaped = (text) => text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);
const short = new Intl.NumberFormat("en", { notation: "compact" }).format;

function bars(chart, counts, name, hue, more) {
  return {
    type: "bar",
    x: chart.starts.map(utc),
    y: counts,
    offset: chart.step * 1000 * 0.07,
    width: chart.step * 1000 * 0.86,
    marker: { color: colour(hue), line: { width: 0 } },
    hovertext: counts.map((count, i) => `${chart.names[i]}<br>${escaped(name)}: <b>${count.toLocaleString("en")}</b>`),
    hoverinfo: "text",
    ...more,
  };
}

function draw(id, chart, traces, layout) {
  const [first, end] = [chart.starts[0], chart.starts.at(-1) + chart.step];
  const xaxis = {
    type: "date",
    range: [utc(first), utc(end)],
    tickformat: end - first > 300 * DAY ? "%b %Y" : end - first > 4 * DAY ? "%-d %b" : "%H:%M<br>%-d %b",
    nticks: Math.min(Math.floor(find(id).clientWidth / 70), end - first > 4 * DAY ? (end - first) / DAY + 1 : 12),
    tickangle: 0,
    ticks: "outside",
    tickcolor: colour("--line"),
    linecolor: colour("--line"),
    showgrid: false,
    fixedrange: true,
    automargin: true,
    ...layout.xaxis,
  };
  const shared = {
    font: { family: colour("--sans"), size: 12, color: colour("--soft") },
    hoverlabel: { bgcolor: colour("--ink"), bordercolor: colour("--ink"), font: { color: colour("--card") } },
    margin: { l: 44, r: 14, t: 22, b: 28 },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    showlegend: false,
  };
  return Plotly.react(id, traces, { ...shared, ...layout, xaxis }, { displayModeBar: false, responsive: true });
}

const yAxis = (more) => ({ gridcolor: colour("--line"), zeroline: false, ticklabelstandoff: 4, fixedrange: true, ...more });

function countAxis(counts, domain) {
  const most = Math.max(4, ...counts);
  return yAxis({ domain, range: [0, most * 1.08], nticks: 4, tickformat: "~s" });
}

function drawTimeline(chart) {
  const all = bars(chart, chart.tweets, "All tweets", "--all");
  if (!chart.disasters) return draw("timeline-chart", chart, [all], { yaxis: countAxis(chart.tweets, [0, 1]) });
  const traces = [
    { ...all, yaxis: "y2" },
    bars(chart, chart.disasters, "Disaster tweets", "--copies"),
    bars(chart, chart.stories, "Distinct disaster tweets", "--accent"),
  ];
  const roomy = find("timeline-chart").clientWidth > 150 * chart.bursts.length;
  return draw("timeline-chart", chart, traces, {
    barmode: "overlay",
    // Each has its own scale, because disaster tweets can be one in a thousand.
    yaxis: countAxis(chart.disasters, [0, 0.58]),
    yaxis2: countAxis(chart.tweets, [0.66, 1]),
    shapes: chart.bursts.map(([start, end]) => ({
      type: "rect",
      x0: utc(start),
      x1: utc(end),
      y0: 0,
      y1: 1,
      yref: "paper",
      layer: "below",
      fillcolor: colour("--wash"),
      line: { width: 0 },
    })),
    annotations: chart.bursts.map(([start, end], i) => ({
      x: utc((start + end) / 2),
      y: 1,
      yref: "paper",
      yanchor: "bottom",
      text: `<b>${roomy ? "Burst " : ""}${i + 1}</b>`,
      font: { color: colour("--accent") },
      showarrow: false,
    })),
  });
}

function drawShares(chart, index) {
  const id = `shares-chart-${index}`;
  const totals = chart.starts.map((_, i) => chart.series.reduce((sum, series) => sum + series.counts[i], 0));
  const traces = chart.series.map(({ counts, name, colour }) =>
    bars(chart, counts, name, colour, { y: counts.map((count, i) => count / (totals[i] || 1)) }),
  );
  const slanted = find(id).clientWidth / totals.length < 8 * Math.max(...totals.map((total) => short(total).length));
  return draw(id, chart, traces, {
    barmode: "stack",
    margin: { l: 44, r: 14, t: slanted ? 40 : 22, b: 28 },
    yaxis: yAxis({ range: [0, 1], dtick: 0.5, tickformat: ".0%" }),
    annotations: chart.starts.map((start, i) => ({
      x: utc(start + chart.step / 2),
      y: 1,
      yanchor: "bottom",
      text: short(totals[i]),
      textangle: slanted ? -90 : 0,
      showarrow: false,
    })),
  });
}

if (find("stories")) setUpFilters();
const charts = JSON.parse(find("charts").textContent);
if (charts.timeline) {
  await loadPlotly();
  const drawAll = () => Promise.all([drawTimeline(charts.timeline), ...charts.shares.map(drawShares)]);
  for (const query of ["(prefers-color-scheme: dark)", "(max-width: 760px)"]) {
    matchMedia(query).addEventListener("change", drawAll);
  }
  await drawAll();
}
document.body.dataset.ready = "true";
