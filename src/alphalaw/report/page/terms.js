// Lets each term on the page explain itself on hover, on focus and on a tap.
//
// A term is an element with the class "term" and its definition in `data-meaning`. blocks.html makes those for column
// titles and diagnoses. This file finds the glossary's words in the page's sentences, and shows the tooltip.

/** Each definition from glossary.py, by its term in lower case. */
const GLOSSARY = JSON.parse(document.getElementById("glossary").textContent);
/** The elements whose text is searched. Names of models and conversations are not among them. */
const PROSE = `h1, h3, .lead, .done, .notices li, .words > p, .notes li, .findings li, .fold > p, .how, figcaption,
  .grid > p, .grid th, .row.head > div`;
/** A term is marked once in each of these parts of the page, and again after each heading in a fold. */
const TERM_SCOPES = "th, .row.head > div, .more, header, .question, .fold";
const TOOLTIP_GAP = 8;

const tooltip = document.getElementById("tooltip");

/** Returns a pattern for any term or its plural, but not for a part of a name such as "my-prior-model". */
function buildTermPattern() {
  const longestFirst = Object.keys(GLOSSARY).sort((a, b) => b.length - a.length);
  const alternatives = longestFirst.map((term) => term.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")).join("|");
  return new RegExp(`(?<![\\p{L}\\d_/-])(${alternatives})s?(?![\\p{L}\\d_/-])`, "giu");
}

/** Wraps each term in a text node, unless it is among those already marked. */
function markTermsInText(node, pattern, markedTerms) {
  const pieces = [];
  let end = 0;
  for (const match of node.data.matchAll(pattern)) {
    const term = match[1].toLowerCase();
    if (markedTerms.has(term)) continue;
    markedTerms.add(term);
    const element = createElement("span", "term", match[0]);
    element.tabIndex = 0;
    element.dataset.meaning = GLOSSARY[term];
    pieces.push(node.data.slice(end, match.index), element);
    end = match.index + match[0].length;
  }
  if (pieces.length) node.replaceWith(...pieces, node.data.slice(end));
}

/** Returns the text nodes in an element, without those in a link or in a term. */
function listPlainTexts(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  return nodes.filter((node) => !node.parentElement.closest("a, .term"));
}

function markTerms() {
  if (!Object.keys(GLOSSARY).length) return;
  const pattern = buildTermPattern();
  const markedByScope = new Map();
  for (const element of document.querySelectorAll(PROSE)) {
    const scope = element.closest(TERM_SCOPES);
    if (!markedByScope.has(scope) || element.matches("h3")) markedByScope.set(scope, new Set());
    for (const node of listPlainTexts(element)) markTermsInText(node, pattern, markedByScope.get(scope));
  }
}

/** Shows text under a box in the window, such as a term's. It goes above the box if there is no space below. */
function showTooltip(text, box) {
  tooltip.textContent = text;
  tooltip.hidden = false;
  tooltip.style.left = "0";
  const furthestLeft = document.documentElement.clientWidth - tooltip.offsetWidth - TOOLTIP_GAP;
  const left = Math.max(TOOLTIP_GAP, Math.min(box.left, furthestLeft));
  const fitsBelow = box.bottom + TOOLTIP_GAP + tooltip.offsetHeight <= innerHeight;
  const top = fitsBelow ? box.bottom + TOOLTIP_GAP : box.top - TOOLTIP_GAP - tooltip.offsetHeight;
  tooltip.style.left = `${left + scrollX}px`;
  tooltip.style.top = `${top + scrollY}px`;
}

function hideTooltip() {
  tooltip.hidden = true;
  document.querySelector("[aria-describedby=tooltip]")?.removeAttribute("aria-describedby");
}

/** Explains the term that an event happened on, if there is one. */
function explainTerm({ target }) {
  const term = target.closest?.(".term");
  if (!term) return;
  hideTooltip();
  term.setAttribute("aria-describedby", "tooltip");
  showTooltip(term.dataset.meaning, term.getBoundingClientRect());
}

markTerms();
addEventListener("focusin", explainTerm);
addEventListener("click", explainTerm);
addEventListener("pointerover", (event) => event.pointerType === "mouse" && explainTerm(event));
addEventListener("pointerout", (event) => event.pointerType === "mouse" && hideTooltip());
addEventListener("focusout", ({ target }) => target.matches?.("[aria-describedby=tooltip]") && hideTooltip());
addEventListener("pointerdown", hideTooltip, { capture: true });
addEventListener("keydown", ({ key }) => key === "Escape" && hideTooltip());
