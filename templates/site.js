// Search, sort and filter for tables that are complete without them. The controls are made here, so a page
// whose script is blocked shows none.
"use strict";
(() => {
  const WORST_FIRST = ["failed", "missed", "attention", "unknown", "stopped", "pending", "ok", "skipped"];
  const UNITS = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86400, B: 1, kB: 1e3, MB: 1e6, GB: 1e9, TB: 1e12 };
  const collator = new Intl.Collator(undefined, { numeric: true });

  const make = (tag, properties, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  };

  // A row, with the note that stands under it.
  const entriesOf = (body) =>
    [...body.rows]
      .filter((row) => !row.matches(".note, .group"))
      .map((row) => {
        const rows = row.matches(".noted") ? [row, row.nextElementSibling] : [row];
        const text = rows.flatMap((each) => [...each.cells].map((cell) => cell.textContent)).join(" ").toLowerCase();
        return { row, rows, text, status: row.querySelector(".mark")?.textContent ?? "", ...row.dataset };
      });

  function sortKey(cell) {
    const mark = cell.querySelector(".mark");
    if (mark) return WORST_FIRST.findIndex((tone) => mark.classList.contains(tone));
    if (!cell.matches(".n")) return cell.textContent;
    const amounts = [...cell.textContent.replaceAll(",", "").matchAll(/([\d.]+) ?([a-zA-Z]*)/g)];
    return amounts.length ? amounts.reduce((sum, [, amount, unit]) => sum + amount * (UNITS[unit] ?? 1), 0) : -1;
  }

  function addSorting(table, bodies) {
    const headers = [...table.tHead.rows[0].cells];
    headers.forEach((header, column) => {
      if ("unsorted" in header.dataset) return;
      const button = make("button", { type: "button" }, ...header.childNodes);
      header.append(button);
      button.onclick = () => {
        const sign = header.ariaSort === "ascending" ? -1 : 1;
        headers.forEach((other) => other.removeAttribute("aria-sort"));
        header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
        for (const { body, entries } of bodies) {
          const keyed = entries.map((entry) => [sortKey(entry.row.cells[column]), entry]);
          keyed.sort(([a], [b]) => sign * (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b)));
          for (const [, entry] of keyed) body.append(...entry.rows);
        }
      };
    });
  }

  function addFilters(table, bodies) {
    const all = bodies.flatMap(({ entries }) => entries);
    const controls = make("div", { className: "filters" });
    const tests = [];
    const add = (name, control, test, label) => {
      control.name = name;
      control.setAttribute("aria-label", label);
      controls.append(control.type === "date" ? make("label", {}, `${label} `, control) : control);
      tests.push((entry) => !control.value || test(entry, control.value));
    };
    const holdsAll = (entry, words) => words.toLowerCase().split(/\s+/).every((word) => entry.text.includes(word));
    add("search", make("input", { type: "search", placeholder: "Search" }), holdsAll, "Search");
    for (const name of ["status", "source", "group"]) {
      const values = [...new Set(all.map((entry) => entry[name]).filter(Boolean))].sort(collator.compare);
      const options = [new Option(`Any ${name}`, ""), ...values.map((value) => new Option(value, value))];
      if (values.length > 1) add(name, make("select", {}, ...options), (entry, value) => entry[name] === value, name);
    }
    if (new Set(all.map((entry) => entry.date).filter(Boolean)).size > 1) {
      add("from", make("input", { type: "date" }), (entry, day) => entry.date >= day, "From");
      add("to", make("input", { type: "date" }), (entry, day) => entry.date && entry.date <= day, "to");
    }
    const count = controls.appendChild(make("output"));
    controls.oninput = () => {
      let shown = 0;
      for (const { body, entries } of bodies) {
        const before = shown;
        for (const entry of entries) {
          const matches = tests.every((test) => test(entry));
          for (const row of entry.rows) row.hidden = !matches;
          shown += matches;
        }
        body.hidden = shown === before;
      }
      count.value = shown === all.length ? "" : `${shown} of ${all.length} shown`;
    };
    table.parentElement.before(controls);
  }

  for (const table of document.querySelectorAll("table[data-filter]")) {
    const bodies = [...table.tBodies].map((body) => ({ body, entries: entriesOf(body) }));
    addFilters(table, bodies);
    // Sorting a tree would part rows from their parents.
    if (!table.querySelector(".d1")) addSorting(table, bodies);
  }

  // A site whose builds have stopped cannot say so itself.
  const stamp = document.querySelector("[data-as-of]");
  const age = stamp && Date.now() / 1000 - stamp.dataset.asOf;
  if (stamp && +stamp.dataset.staleAfter && age > stamp.dataset.staleAfter) {
    const span = age < 172800 ? `${Math.floor(age / 3600)} hours` : `${Math.floor(age / 86400)} days`;
    stamp.closest(".verdict").after(make("p", { className: "notice" }, `By your clock, this data is now ${span} old.`));
  }
})();
