// Tables that are built from the columns of columns.py, and their copying and downloading.

function element(tag, text, attributes = {}) {
  const made = document.createElement(tag);
  made.textContent = text ?? "";
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

function dataOf(part) {
  return (part.parsed ??= JSON.parse(part.querySelector("script").textContent));
}

function expand(runs) {
  return runs.flatMap(run => (Array.isArray(run) ? Array(run[1]).fill(run[0]) : [run]));
}

// Gives the column's `values` for a chart, and its `text(row)`.
function readColumn(column) {
  const { heading, steps, width, digits, suffix } = column;
  if (column.values) {
    const format = new Intl.NumberFormat("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });
    const text = row => (column.values[row] === null ? "" : format.format(column.values[row]) + suffix);
    return { heading, values: column.values, text };
  }
  const words = expand(column.runs);
  if (!steps) return { heading, values: words, text: row => words[row], isText: true };
  // As text, which Plotly shows as it is. A number would be moved into the reader's time zone.
  let minutes = 0;
  const times = expand(steps).map(step => new Date((minutes += step) * 60000).toISOString().slice(0, 16).replace("T", " "));
  return { heading, values: times, text: row => times[row].slice(0, width) + words[row], isText: true };
}

function columnsOf(part) {
  return (part.columns ??= dataOf(part).columns.map(readColumn));
}

function buildTable(part) {
  const place = part.querySelector("details[open] > .scroll:empty");
  if (!place) return;
  const every = columnsOf(part), rows = [...every[0].values.keys()];
  const columns = every.filter(column => rows.some(row => column.text(row)));
  const table = element("table"), head = table.createTHead().insertRow(), body = table.createTBody();
  const looks = columns.map(column => (rows.some(row => column.text(row).length > 60) ? { class: "long" } : {}));
  head.append(...columns.map((column, n) => element("th", column.heading, { scope: "col", ...looks[n] })));
  for (const row of rows) {
    const line = body.appendChild(element("tr"));
    line.append(...columns.map((column, n) => element("td", column.text(row), looks[n])));
  }
  place.append(table);
}

function delimited(columns, separator) {
  const cells = columns.map(expand);
  const quoted = cell => (/[",\t\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  const line = row => cells.map(column => quoted(String(column[row] ?? ""))).join(separator);
  return cells[0].map((_, row) => line(row) + "\r\n").join("");
}

async function takeAway(button) {
  const part = button.closest(".take"), { name, columns } = dataOf(part);
  const status = part.querySelector("[role=status]");
  if (button.name === "download") {
    // Without the byte order mark, Excel misreads names that are not ASCII.
    const file = new Blob(["\ufeff", delimited(columns, ",")], { type: "text/csv" });
    element("a", "", { href: URL.createObjectURL(file), download: name }).click();
    return;
  }
  try {
    await navigator.clipboard.writeText(delimited(columns, "\t"));
    status.textContent = "Copied.";
  } catch {
    status.textContent = "The browser does not let this page copy. Use the download.";
  }
}

document.addEventListener("click", event => {
  if (event.target.matches(".take button")) takeAway(event.target);
});
document.addEventListener("toggle", event => {
  const part = event.target.closest(".tabled");
  if (part) buildTable(part);
}, true);
