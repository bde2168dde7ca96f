// The address says which study is shown, the place in it, and the filters: #conversations?study=a&model=b
const articles = [...document.querySelectorAll("article")];
const explorers = new Map();
const hasConversations = !document.body.classList.contains("no-conversations");
let shown = articles[0];

// On a page without conversations, a number is only a number.
if (!hasConversations) document.querySelectorAll('a[href^="#conversations"]').forEach((link) => link.replaceWith(...link.childNodes));

function explorerOf(article) {
  const data = document.getElementById(`held-${articles.indexOf(article)}`);
  if (data && !explorers.has(article)) {
    explorers.set(article, new Explorer(article.querySelector(".explorer"), JSON.parse(data.textContent)));
  }
  return explorers.get(article);
}

function follow({ scroll }) {
  const [place, query] = location.hash.slice(1).split("?");
  const filters = new URLSearchParams(query);
  shown = articles.find((article) => article.dataset.study === filters.get("study")) ?? articles[0];
  for (const article of articles) {
    article.hidden = article !== shown;
    for (const select of article.querySelectorAll("nav select")) select.value = shown.dataset.study;
  }
  const explorer = explorerOf(shown);
  if (place === "conversations") explorer?.filter(filters);
  if (scroll) [...shown.querySelectorAll("[data-place]")].find((part) => part.dataset.place === place)?.scrollIntoView();
}

function go(address) {
  const [place, query] = address.split("?");
  if (place === "#conversations" && !hasConversations) return;
  const filters = new URLSearchParams(query);
  if (!filters.has("study")) filters.set("study", shown.dataset.study);
  history.replaceState("visited", "");
  history.pushState("visited", "", `${place}?${filters}`);
  follow({ scroll: true });
}

addEventListener("click", (event) => {
  const address = event.target.closest("a")?.getAttribute("href");
  if (!address?.startsWith("#")) return;
  event.preventDefault();
  go(address);
});
addEventListener("change", ({ target }) => {
  if (target.matches("nav select")) go(`#answer?${new URLSearchParams({ study: target.value })}`);
});
// Going back restores the scroll position by itself; an address that was typed in has none.
addEventListener("popstate", () => follow({ scroll: !history.state }));
addEventListener("DOMContentLoaded", () => {
  if (shown) follow({ scroll: true });
  document.body.dataset.ready = "yes";
});
