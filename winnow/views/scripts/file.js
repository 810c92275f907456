// A report of many series holds each one's page in a <noscript>, whose content the browser keeps
// as plain text. So a page is parsed only when it is opened.

function fill(series) {
  const held = series.querySelector(":scope > noscript");
  if (!held) return;
  held.outerHTML = held.textContent;
  watch(series);
}

// The browser has already noted where the reader was, so that Back returns there.
function reveal() {
  const series = document.getElementById(location.hash.slice(1));
  if (!series?.matches("details.series")) return;
  Object.assign(series, { hidden: false, open: true });
  fill(series);
  series.scrollIntoView();
}

reveal();
addEventListener("hashchange", reveal);
document.addEventListener("toggle", event => event.target.open && fill(event.target), true);

document.getElementById("filter")?.addEventListener("input", event => {
  const wanted = event.target.value.toLowerCase();
  for (const row of document.querySelectorAll("#fleet tbody tr")) {
    row.hidden = !row.cells[0].textContent.toLowerCase().includes(wanted);
    document.getElementById(row.querySelector("a").hash.slice(1)).hidden = row.hidden;
  }
});
document.querySelector("form[role=search]")?.addEventListener("submit", event => event.preventDefault());
