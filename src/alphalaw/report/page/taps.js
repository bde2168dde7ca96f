// A finger cannot hover. So the first tap on a figure's mark shows its tooltip, and only a second tap on the same mark
// opens its conversations. figures.js and page.js ask this file before they follow a mark's address.

const FINGER_RADIUS = 14;

/** The reader's latest press, as a `PointerEvent`. */
let latestPress = null;
/** The tooltip of the mark that was explained last, and the press that did so. */
let explainedMark = null;
/** The press that was the latest second tap. */
let openingPress = null;

addEventListener("pointerdown", (event) => (latestPress = event), { capture: true });
// plotly reports a tap as the finger lifts. The browser would then click whatever the jump has put in that place.
addEventListener("touchend", (event) => openingPress === latestPress && event.preventDefault());

/** Returns the text of one of plotly's tooltips. traces.py has escaped all of it but the line breaks. */
function plainText(markup) {
  return new DOMParser().parseFromString(markup.replaceAll("<br>", "\n"), "text/html").body.textContent;
}

/** Shows a mark's tooltip if this is the first tap on it, and returns whether it is. */
function explainTappedMark(hovertext) {
  if (latestPress?.pointerType !== "touch") return false;
  // A browser reports one tap several times: as a touch, as a mouse's press and as a click.
  if (explainedMark?.press === latestPress) return true;
  if (!hovertext || explainedMark?.hovertext === hovertext) {
    explainedMark = null;
    openingPress = latestPress;
    return false;
  }

  explainedMark = { hovertext, press: latestPress };
  const invitation = hasConversations ? "\nTap again to read the conversations." : "";
  const finger = new DOMRect(latestPress.clientX, latestPress.clientY - FINGER_RADIUS, 0, 2 * FINGER_RADIUS);
  showTooltip(plainText(hovertext) + invitation, finger);
  return true;
}

/**
 * Returns the tooltip of the mark that stands under a link in a chart, if there is one.
 * The two are so close that a browser often takes a tap on the mark for a tap on the link.
 */
function findTooltipUnder(link) {
  const measure = link.closest(".measure");
  if (!measure) return undefined;
  const axisNumber = [...measure.parentElement.querySelectorAll(".measure")].indexOf(measure) + 1;
  const axis = axisNumber === 1 ? "x" : `x${axisNumber}`;
  const address = measure.querySelector("a").getAttribute("href");
  const traces = measure.closest(".lines").querySelector(".plotly-of").data ?? [];
  const trace = traces.find((candidate) => candidate.xaxis === axis && candidate.customdata?.includes(address));
  return trace?.hovertext[trace.customdata.indexOf(address)];
}
