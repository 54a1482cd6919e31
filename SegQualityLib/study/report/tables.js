// Every table sorts by a click on a heading, and shrinks to fit the paper.
"use strict";

function sortBy(heading, direction) {
  const byName = new Intl.Collator(undefined, { numeric: true }).compare;
  const numberIn = text => parseFloat(text.replace(/^(∞|inf)/, "Infinity").replace("< ", "-"));
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = direction;
  const body = heading.closest("table").tBodies[0], sign = direction === "ascending" ? 1 : -1;
  const text = row => row.cells[heading.cellIndex].textContent;
  const order = (a, b) => {
    if (heading.classList.contains("text")) return sign * byName(text(a), text(b));
    const [x, y] = [numberIn(text(a)), numberIn(text(b))];
    return isNaN(x) - isNaN(y) || sign * ((x > y) - (x < y));
  };
  body.append(...[...body.rows].sort(order));
}

{
  const PRINTED_WIDTH = 690;  // Of A4 within its margins, in CSS pixels; Letter is wider.

  document.addEventListener("click", event => {
    const heading = event.target.closest("thead th");
    if (heading) sortBy(heading, heading.ariaSort === "ascending" ? "descending" : "ascending");
  });

  let closed = [];
  addEventListener("beforeprint", () => {
    closed = [...document.querySelectorAll("details:not([open])")];
    for (const details of closed) details.open = true;
    for (const table of document.querySelectorAll("table")) {
      table.style.width = "min-content";
      table.style.setProperty("--fit", Math.min(1, 0.97 * PRINTED_WIDTH / table.offsetWidth));
      table.style.width = "";
    }
  });
  addEventListener("afterprint", () => closed.forEach(details => details.open = false));
}
