// Keep a served page up to date. Only the parts that changed are replaced, and within those the
// reader keeps the focus, the open tables, the zoom and the point that is picked.

const EVERY_MS = 5000, PATIENCE_MS = 15000;
const FOCUSABLE = "a, button, input, summary, [tabindex]";

const partsOf = page => [...page.querySelectorAll("[data-part]")];
const sourcesOf = page => new Map(partsOf(page).map(part => [part.dataset.part, part.outerHTML]));
let sources = sourcesOf(document), heardAt = new Date();

// Each element of the old part with the one that takes its place, though others have come or gone.
function pairs(old, fresh, selector) {
  const nameOf = one => [
    one.closest("figure")?.querySelector(".chart").ariaLabel,
    one.tagName,
    one.ariaLabel ?? one.name ?? "",
    one.getAttribute("href"),
  ].join();
  const others = Map.groupBy(fresh.querySelectorAll(selector), nameOf);
  const every = [...old.querySelectorAll(selector)].map(one => [one, others.get(nameOf(one))?.shift()]);
  return every.filter(([, other]) => other);
}

const namesOfRows = chart => columnsOf(chart.closest("figure"))[0].values;

function replace(old, fresh) {
  const focus = pairs(old, fresh, FOCUSABLE).find(([one]) => one === document.activeElement);
  const scrolls = pairs(old, fresh, ".scroll").map(([one, other]) => [other, one.scrollLeft, one.scrollTop]);
  for (const [one, other] of pairs(old, fresh, "details")) other.open = one.open;
  const picks = pairs(old, fresh, ".chart").map(([one, other]) => [other, namesOfRows(one)[one.picked]]);
  old.replaceWith(fresh);
  for (const part of fresh.querySelectorAll(".tabled")) buildTable(part);
  for (const [place, left, top] of scrolls) place.scrollTo(left, top);
  for (const [one, other] of pairs(old, fresh, ".chart")) {
    if (!one.data) continue;
    draw(other);
    const { range, autorange } = one.layout.xaxis, usual = dataOf(one.closest("figure")).layout.xaxis?.range;
    if (!autorange && String(range) !== String(usual)) Plotly.relayout(other, { "xaxis.range": range });
  }
  for (const chart of old.querySelectorAll(".js-plotly-plot")) Plotly.purge(chart);
  watch(fresh);
  focus?.[1].focus({ preventScroll: true });
  for (const [chart, name] of picks.filter(([, name]) => name !== undefined)) {
    if (namesOfRows(chart).includes(name)) pick(chart, namesOfRows(chart).indexOf(name));
  }
}

function update(page) {
  const scriptOf = one => one.querySelector("script[src]").getAttribute("src");
  if (scriptOf(page) !== scriptOf(document)) return location.reload(); // winnow has been upgraded.
  const next = sourcesOf(page), isAlike = String([...next.keys()]) === String([...sources.keys()]);
  if (!isAlike) {
    for (const whole of ["header", "main"]) replace(document.querySelector(whole), page.querySelector(whole));
    document.title = page.title;
  } else {
    const fresh = partsOf(page);
    for (const [n, old] of partsOf(document).entries()) {
      if (next.get(old.dataset.part) !== sources.get(old.dataset.part)) replace(old, fresh[n]);
    }
    moveNow(page.querySelector("[data-now]")?.dataset.now);
  }
  sources = next;
}

function moveNow(now) {
  const holder = document.querySelector("[data-now]");
  if (!now || holder.dataset.now === now) return;
  holder.dataset.now = now;
  for (const chart of holder.querySelectorAll(".js-plotly-plot")) Plotly.relayout(chart, nowMarks(chart));
}

async function refresh() {
  const notice = () => document.getElementById("unreachable");
  try {
    const address = location.origin + location.pathname + location.search;
    const answer = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) });
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    if (!answer.ok) throw new Error(page.querySelector("#cause")?.textContent ?? `It answers ${answer.status}.`);
    update(page);
    heardAt = new Date();
    notice().textContent = "";
  } catch (error) {
    const cause = error.name === "Error" ? error.message : "winnow serve does not answer.";
    const said = `${cause} This page has not been updated since ${heardAt.toLocaleString()}, on your clock.`;
    if (notice().textContent !== said) notice().textContent = said;
  }
}

async function keepFresh() {
  await new Promise(wake => setTimeout(wake, EVERY_MS));
  if (!document.hidden) await refresh();
  keepFresh();
}

document.addEventListener("visibilitychange", () => document.hidden || refresh());
keepFresh();
