// A pointer, a tap or an arrow key picks one row of a chart's table, and only that row is shown.
// Plotly's own labels take each trace's nearest point, which may be another hour's.

function pixelsOf(chart, row) {
  const { xaxis, yaxis } = chart._fullLayout, figure = chart.closest("figure");
  const { places } = dataOf(figure);
  chart.positions ??= (places?.map(([x]) => x) ?? columnsOf(figure)[0].values).map(x => xaxis.d2c(x));
  const x = xaxis._offset + xaxis.c2p(chart.positions[row]);
  return { x, y: places ? yaxis._offset + yaxis.c2p(yaxis.d2c(places[row][1])) : null };
}

function isInView(chart, row) {
  const { _offset, _length } = chart._fullLayout.xaxis, { x } = pixelsOf(chart, row);
  return x >= _offset - 1 && x <= _offset + _length + 1;
}

function rowsOf(chart) {
  return [...columnsOf(chart.closest("figure"))[0].values.keys()];
}

function nearestRow(chart, event) {
  const box = chart.getBoundingClientRect(), isGrid = chart.data[0].type === "heatmap";
  let nearest = null, least = Infinity;
  for (const row of rowsOf(chart)) {
    const { x, y } = pixelsOf(chart, row);
    const across = event.clientX - box.left - x, down = y === null ? 0 : event.clientY - box.top - y;
    const { xaxis, yaxis } = chart._fullLayout;
    // In a calendar, an empty cell is no neighbour's.
    if (isGrid && (Math.abs(across / xaxis._m) > 0.5 || Math.abs(down / yaxis._m) > 0.5)) continue;
    const distance = Math.hypot(across, down);
    if (distance < least && isInView(chart, row)) [nearest, least] = [row, distance];
  }
  return nearest;
}

function pick(chart, row) {
  const figure = chart.closest("figure"), tip = figure.querySelector(".tip"), cursor = figure.querySelector(".cursor");
  chart.picked = row;
  cursor.hidden = row === null;
  if (row === null) return tip.replaceChildren();
  const filled = columnsOf(figure).filter(column => column.text(row));
  tip.replaceChildren(...filled.map(column => {
    const line = element("div", `${column.heading}: `);
    line.append(element("b", column.text(row)));
    return line;
  }));
  const { x, y } = pixelsOf(chart, row), { _offset, _length } = chart._fullLayout.yaxis;
  cursor.style.cssText = y === null
    ? `left: ${x}px; top: ${_offset}px; height: ${_length}px`
    : `left: ${x - 6}px; top: ${y - 6}px; height: 12px; width: 12px; border-width: 2px`;
  const onTheLeft = x > chart.clientWidth / 2;
  const left = onTheLeft ? x - 12 - tip.offsetWidth : x + 12;
  tip.style.left = `${Math.max(0, Math.min(left, chart.clientWidth - tip.offsetWidth))}px`;
}

function pickByKey(chart, key) {
  const rows = rowsOf(chart), last = rows.length - 1;
  const from = chart.picked ?? rows.find(row => isInView(chart, row)) ?? 0;
  const steps = { ArrowRight: 1, ArrowLeft: -1, PageDown: 24, PageUp: -24, End: Infinity, Home: -Infinity };
  if (!(key in steps)) return false;
  const step = chart.picked == null && key.startsWith("Arrow") ? 0 : steps[key];
  const row = Math.max(0, Math.min(from + step, last));
  if (!isInView(chart, row)) moveView(chart, 1, chart.positions[row]);
  pick(chart, row);
  return true;
}

function listenTo(chart) {
  const point = event => pick(chart, nearestRow(chart, event));
  chart.addEventListener("pointermove", event => event.pointerType === "mouse" && point(event));
  chart.addEventListener("pointerup", event => event.pointerType === "mouse" || point(event));
  chart.addEventListener("pointerleave", event => event.pointerType === "mouse" && pick(chart, null));
  chart.addEventListener("blur", () => pick(chart, null));
  chart.addEventListener("keydown", event => {
    if (event.key === "Escape") pick(chart, null);
    else if (!event.altKey && !event.metaKey && pickByKey(chart, event.key)) event.preventDefault();
  });
}
