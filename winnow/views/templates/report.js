function reveal(hash) {
  const series = document.getElementById(hash.slice(1));
  if (!series) return;
  Object.assign(series, { hidden: false, open: true });
  series.scrollIntoView();
}

reveal(location.hash);
document.addEventListener("click", event => reveal(event.target.closest("a")?.hash ?? ""));

document.getElementById("filter")?.addEventListener("input", event => {
  const wanted = event.target.value.toLowerCase();
  for (const row of document.querySelectorAll("#fleet tbody tr")) {
    const link = row.querySelector("a");
    row.hidden = !`${link.textContent} ${row.cells[1].textContent}`.toLowerCase().includes(wanted);
    document.getElementById(link.hash.slice(1)).hidden = row.hidden;
  }
});
