// Keeps the page in step with its address.
//
// An address such as #conversations?study=a&model=b names a place to scroll to, the study to show, and any filters for
// that study's conversations. So the back button works, and a reader can share a link to what they see.

/** The state of a history entry that the reader has already seen. The browser restores its scroll position. */
const VISITED = "visited";

const articles = [...document.querySelectorAll("article")];
const hasConversations = !document.body.classList.contains("no-conversations");
const explorers = new Map();
let currentArticle = articles[0];

/** Returns a study's `Explorer`, which is built when it is first needed. A study with no conversations has none. */
function explorerOf(article) {
  const script = document.getElementById(`conversations-${articles.indexOf(article)}`);
  if (script && !explorers.has(article)) {
    explorers.set(article, new Explorer(article.querySelector(".explorer"), JSON.parse(script.textContent)));
  }
  return explorers.get(article);
}

/** Splits an address that starts with "#" into the name of its place and its parameters. */
function parseAddress(address) {
  const [place, query] = address.slice(1).split("?");
  return { place, parameters: new URLSearchParams(query) };
}

function showStudy(name) {
  currentArticle = articles.find((article) => article.dataset.study === name) ?? articles[0];
  for (const article of articles) {
    article.hidden = article !== currentArticle;
    const menu = article.querySelector("nav select");
    if (menu) menu.value = currentArticle.dataset.study;
  }
}

/** Scrolls to a part of the page and moves the keyboard's focus there, so that the next Tab goes on from it. */
function jumpTo(part) {
  hideTooltip();
  part.scrollIntoView();
  part.tabIndex = -1;
  part.focus({ preventScroll: true });
}

/** Shows what the page's address names. */
function followAddress({ scroll }) {
  const { place, parameters } = parseAddress(location.hash);
  showStudy(parameters.get("study"));
  const explorer = explorerOf(currentArticle);
  if (place === "conversations") explorer?.applyFilters(parameters);
  if (scroll) {
    const parts = [...currentArticle.querySelectorAll("[data-place]")];
    const target = parts.find((part) => part.dataset.place === place);
    if (target) jumpTo(target);
  }
}

/** Goes to an address within the page, and adds it to the history. By default it stays in the current study. */
function navigateTo(address) {
  const { place, parameters } = parseAddress(address);
  if (place === "conversations" && !hasConversations) return;
  if (!parameters.has("study")) parameters.set("study", currentArticle.dataset.study);
  history.replaceState(VISITED, "");
  history.pushState(VISITED, "", `#${place}?${parameters}`);
  followAddress({ scroll: true });
}

// On a page without conversations, numbers are plain text rather than links.
if (!hasConversations) {
  for (const link of document.querySelectorAll('a[href^="#conversations"]')) {
    link.replaceWith(...link.childNodes);
  }
}

addEventListener("click", (event) => {
  const link = event.target.closest("a");
  const address = link?.getAttribute("href");
  if (address?.startsWith("#")) {
    event.preventDefault();
    if (!explainTappedMark(findTooltipUnder(link))) navigateTo(address);
  }
});

addEventListener("change", ({ target }) => {
  const isStudyMenu = target.matches("nav select");
  if (!isStudyMenu) return;
  navigateTo(`#answer?${new URLSearchParams({ study: target.value })}`);
  // Each study has its own copy of the menu. The focus stays in it, so that the arrow keys can go on to the next study.
  currentArticle.querySelector("nav select").focus({ preventScroll: true });
});

// Going back restores the scroll position by itself. An address that was typed in has no position to restore.
addEventListener("popstate", () => followAddress({ scroll: history.state !== VISITED }));

addEventListener("DOMContentLoaded", () => {
  if (currentArticle) followAddress({ scroll: true });
  document.body.dataset.ready = "yes";
});
