// Draw the charts of charts.py, move their view, and mark now.

const PRINTED_WIDTH = 660;

function nowMarks(chart) {
  const now = chart.closest("[data-now]")?.dataset.now, figure = chart.closest("figure");
  const { layout } = dataOf(figure), own = layout.annotations ?? [];
  if (!now || !layout.meta?.over_time) return {};
  // Far from the figures, as when the service is down, it would squeeze them into a corner.
  const times = columnsOf(figure)[0].values;
  const [first, last, present] = [times[0], times.at(-1), now].map(text => Date.parse(`${text.replace(" ", "T")}Z`));
  if (present > last + (last - first) || present < first - (last - first)) return { shapes: [], annotations: own };
  const at = { yref: "paper", font: { size: 11 }, showarrow: false, xanchor: "left", yanchor: "top" };
  const line = { color: "#5a6676", width: 1, dash: "dash" };
  return {
    shapes: [{ type: "line", yref: "paper", x0: now, x1: now, y0: 0, y1: 1, line }],
    annotations: [...own, { ...at, x: now, y: 1, text: "now" }],
  };
}

function draw(chart) {
  if (chart.data) return;
  const figure = chart.closest("figure"), columns = columnsOf(figure);
  const { traces, layout } = structuredClone(dataOf(figure));
  for (const trace of traces) {
    if (typeof trace.y === "number") trace.y = columns[trace.y].values;
    if (!dataOf(figure).places) trace.x ??= columns[0].values;
  }
  const axis = { automargin: true, gridcolor: "#e9edf1", zeroline: false };
  // A finger must be able to scroll the page, and its tap must never count as a double click.
  const zoomsByDrag = layout.meta?.over_time && !matchMedia("(pointer: coarse)").matches;
  Plotly.newPlot(chart, traces, {
    margin: { l: 10, r: 10, t: 10, b: 10 },
    font: { family: "system-ui, sans-serif", color: "#1c2430" },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "normal", itemclick: false, itemdoubleclick: false },
    hovermode: false,
    ...layout,
    ...nowMarks(chart),
    xaxis: { ...axis, ...layout.xaxis },
    yaxis: { ...axis, fixedrange: true, ...layout.yaxis },
  }, { responsive: true, displayModeBar: false, doubleClick: false, showTips: false, staticPlot: !zoomsByDrag });
  listenTo(chart);
}

// Multiply the width of the view, about a new middle or the old one moved by so many widths.
function moveView(chart, factor, middle, widths = 0) {
  const { xaxis } = chart._fullLayout, [from, to] = xaxis.range.map(xaxis.r2c);
  middle ??= (from + to) / 2 + widths * (to - from);
  const range = [-1, 1].map(side => xaxis.c2r(middle + (side * factor * (to - from)) / 2));
  Plotly.relayout(chart, { "xaxis.range": range });
}

const VIEW_BUTTONS = {
  earlier: chart => moveView(chart, 1, null, -0.5),
  later: chart => moveView(chart, 1, null, 0.5),
  closer: chart => moveView(chart, 0.5),
  all: chart => Plotly.relayout(chart, { "xaxis.autorange": true }),
};

document.addEventListener("click", event => {
  if (!event.target.matches(".view button")) return;
  const chart = event.target.closest("figure").querySelector(".chart");
  draw(chart);
  pick(chart, null);
  VIEW_BUTTONS[event.target.name](chart);
});
document.addEventListener("focusin", event => event.target.matches(".chart") && draw(event.target));

// A chart is drawn when it comes near the view, so that a long page opens at once.
const watcher = new IntersectionObserver(entries => {
  for (const { target } of entries.filter(entry => entry.isIntersecting)) {
    watcher.unobserve(target);
    draw(target);
  }
}, { rootMargin: "1000px" });

function watch(part) {
  for (const chart of part.querySelectorAll(".chart")) watcher.observe(chart);
}

function setWidths(width) {
  for (const chart of document.querySelectorAll(".chart")) {
    if (chart.closest("details:not([open])") || !chart.checkVisibility()) continue;
    draw(chart);
    Plotly.relayout(chart, { width, autosize: !width });
  }
}

addEventListener("beforeprint", () => setWidths(PRINTED_WIDTH));
addEventListener("afterprint", () => setWidths(null));
watch(document);
