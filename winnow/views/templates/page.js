// A chart is drawn when it comes into view, so that a long page opens at once.
function draw(place) {
  const { traces, layout, steps } = JSON.parse(place.querySelector("script").textContent);
  let minutes = 0;
  // As text, which Plotly shows as it is. A number would be moved into the reader's time zone.
  const times = steps.map(step => new Date((minutes += step) * 60000).toISOString().slice(0, 16));
  if (times.length) for (const trace of traces) trace.x ??= times;
  const touch = matchMedia("(pointer: coarse)").matches;
  const axis = { automargin: true, gridcolor: "#e9edf1", zeroline: false };
  Plotly.newPlot(place, traces, {
    margin: { l: 10, r: 10, t: 10, b: 10 },
    font: { family: "system-ui, sans-serif", color: "#1c2430" },
    hovermode: "x unified",
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "normal" },
    dragmode: touch ? false : "zoom", // A finger must be able to scroll the page.
    ...layout,
    xaxis: { ...axis, ...layout.xaxis },
    yaxis: { ...axis, ...layout.yaxis },
  }, { responsive: true, displayModeBar: false });
}

const watcher = new IntersectionObserver(entries => {
  for (const { target, isIntersecting } of entries) {
    if (!isIntersecting) continue;
    watcher.unobserve(target);
    draw(target);
  }
}, { rootMargin: "2000px" });

function watch(part) {
  for (const chart of part.querySelectorAll(".chart:not(.js-plotly-plot)")) {
    if (!chart.closest("details:not([open])")) watcher.observe(chart);
  }
}

watch(document);
document.addEventListener("toggle", event => watch(event.target), true);
