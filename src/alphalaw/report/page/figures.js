// Draws the charts and plots with plotly.js.
//
// Each figure is an empty "holder" element, followed by a script element with the JSON that blocks/chart.py or
// blocks/plot.py wrote. A figure is drawn once it is in an open part of the page, and again when its width changes.

const FONT = { family: getComputedStyle(document.body).fontFamily, size: 11 };
/** What each of the figures' colours becomes on a dark page. It comes from styles.py. */
const DARK_COLOURS = JSON.parse(document.getElementById("dark-colours").textContent);
/** page.css uses the same query. A printed page is always light. */
const darkScheme = matchMedia("screen and (prefers-color-scheme: dark)");
const TRANSPARENT = "rgba(0,0,0,0)";

// All sizes are in pixels.
const TOOLBAR_HEIGHT = 24;
const CHART_MARGINS = { l: 0, r: 0, b: 22 };
const PLOT_MARGINS = { l: 58, r: 6, b: 44 };
const PLOT_HEIGHTS = { narrow: 190, wide: 230 };
const MIN_WIDTH_FOR_FOUR_TICKS = 120;
const MIN_WIDTH_FOR_ALL_TICK_LABELS = 130;
const SAVED_IMAGE = { width: 1100, plotHeight: 480, chartFrameHeight: 180, chartLineHeight: 60 };

/** Returns whether the page is laid out for a phone. The width is the same as in page.css. */
function isNarrowScreen() {
  return matchMedia("(max-width: 900px)").matches;
}

/** Returns a fresh copy of a holder's figure, as `{ data, layout }`, in the colours for a light or a dark page. */
function readFigure(holder, { isDark }) {
  const recolour = (key, value) => (isDark && key.endsWith("color") ? (DARK_COLOURS[value] ?? value) : value);
  return JSON.parse(holder.nextElementSibling.textContent, recolour);
}

/** Returns the current value of one of page.css's colours, such as "--ink". */
function pageColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}

/** Downloads a figure as a PNG. It is drawn again with plotly's own labels, since those on the page are HTML. */
function saveAsPng(holder) {
  const { data, layout } = readFigure(holder, { isDark: false });
  // A series that the reader has hidden stays hidden.
  data.forEach((trace, index) => (trace.visible = holder.data[index].visible));

  const isPlot = Boolean(layout.yaxis.title);
  const height = isPlot
    ? SAVED_IMAGE.plotHeight
    : SAVED_IMAGE.chartFrameHeight + SAVED_IMAGE.chartLineHeight * layout.yaxis.tickvals.length;
  layout.yaxis.automargin = true;
  layout.legend = { orientation: "h", yref: "container", y: 0, yanchor: "bottom" };
  layout.margin = { t: 30 };
  const filename = holder.closest("figure").dataset.name;
  Plotly.downloadImage({ data, layout }, { format: "png", width: SAVED_IMAGE.width, height, scale: 2, filename });
}

/** Makes one of a chart's x axes span the same pixels as its tracks, with fewer ticks if they are narrow. */
function fitAxisToTrack(axis, trackBox, chartBox) {
  const asShareOfChart = (x) => Math.min(Math.max((x - chartBox.left) / chartBox.width, 0), 1);
  axis.domain = [asShareOfChart(trackBox.left), asShareOfChart(trackBox.right)];
  axis.title = null;
  axis.tickangle = 0;
  axis.nticks = trackBox.width < MIN_WIDTH_FOR_FOUR_TICKS ? 2 : 4;
  if (axis.tickvals && trackBox.width < MIN_WIDTH_FOR_ALL_TICK_LABELS) {
    // Of 0%, 50% and 100%, only the middle label is kept.
    axis.ticktext = axis.ticktext.map((label, index) => (index === 1 ? label : ""));
  }
}

/**
 * Moves a chart's marks and axes onto the empty tracks that the HTML has left for them, and returns its height.
 * The figure comes with line i at y = i. Afterwards its y is in pixels from the top of the chart.
 */
function fitChartToTracks(chart, { data, layout }) {
  const chartBox = chart.getBoundingClientRect();
  const lines = [...chart.querySelectorAll(".row:not(.head)")];
  const trackBoxes = lines.map((line) =>
    [...line.querySelectorAll(".track")].map((track) => track.getBoundingClientRect()),
  );
  const toPixels = (y) => {
    const lineNumber = Math.round(y);
    const { top, height } = trackBoxes[lineNumber][0];
    return top - chartBox.top + height * (0.5 + y - lineNumber);
  };

  for (const trace of data) {
    trace.y = trace.y.map((y) => (y === null ? null : toPixels(y)));
  }
  trackBoxes[0].forEach((trackBox, index) => {
    const axisName = index === 0 ? "xaxis" : `xaxis${index + 1}`;
    fitAxisToTrack(layout[axisName], trackBox, chartBox);
  });

  const height = lines.at(-1).getBoundingClientRect().bottom - chartBox.top;
  layout.yaxis.range = [height, 0];
  layout.yaxis.tickvals = lines.map((_, lineNumber) => toPixels(lineNumber));
  layout.yaxis.showticklabels = false;
  return height;
}

/** Returns the parts of plotly's layout that give a figure the look of the page. */
function pageLayout(holder) {
  return {
    width: holder.clientWidth,
    font: { ...FONT, color: pageColour("--soft") },
    paper_bgcolor: TRANSPARENT,
    plot_bgcolor: TRANSPARENT,
    hovermode: "closest",
    hoverlabel: {
      bgcolor: pageColour("--paper"),
      bordercolor: pageColour("--border"),
      font: { ...FONT, color: pageColour("--ink") },
      align: "left",
    },
    // On a phone a drag scrolls the page, until the zoom button is pressed.
    dragmode: isNarrowScreen() ? false : "zoom",
    legend: {
      orientation: "h",
      xref: "container",
      yref: "container",
      x: 0,
      y: 0,
      yanchor: "bottom",
      maxheight: 2000,
      tracegroupgap: 0,
    },
    modebar: { bgcolor: TRANSPARENT, color: pageColour("--faint"), activecolor: pageColour("--blue") },
  };
}

async function drawFigure(holder) {
  const figure = readFigure(holder, { isDark: darkScheme.matches });
  // A plot has no such ancestor.
  const chart = holder.closest(".lines");
  const plotHeight = isNarrowScreen() ? PLOT_HEIGHTS.narrow : PLOT_HEIGHTS.wide;
  const innerHeight = chart ? fitChartToTracks(chart, figure) : plotHeight;
  const margins = chart ? CHART_MARGINS : PLOT_MARGINS;
  const sizeWithLegend = (legendHeight) => ({
    height: TOOLBAR_HEIGHT + innerHeight + margins.b + legendHeight,
    margin: { ...margins, t: TOOLBAR_HEIGHT, b: margins.b + legendHeight, autoexpand: false },
  });

  const saveButton = { name: "save", title: "Save as PNG", icon: Plotly.Icons.camera, click: () => saveAsPng(holder) };
  const config = {
    displaylogo: false,
    modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", saveButton]],
    doubleClick: "reset",
    showTips: false,
  };
  await Plotly.newPlot(holder, figure.data, { ...figure.layout, ...sizeWithLegend(0), ...pageLayout(holder) }, config);

  // The legend's height is known only once it has been drawn.
  const legendHeight = holder.querySelector(".legend .bg")?.getBoundingClientRect().height ?? 0;
  if (legendHeight) await Plotly.relayout(holder, sizeWithLegend(legendHeight));
  if (chart) {
    chart.style.paddingBottom = `${margins.b + legendHeight}px`;
    // A group's heading stays in view just under the column titles, so page.css needs their height.
    chart.style.setProperty("--head-height", `${chart.querySelector(".head").getBoundingClientRect().height}px`);
  }

  holder.on("plotly_click", ({ points: [point] }) => {
    const isExplained = explainTappedMark(point.hovertext);
    if (!isExplained && point.customdata) navigateTo(point.customdata);
  });
  holder.dataset.drawn = "yes";
}

/** Resolves when every figure that has been queued so far is drawn. */
let drawingQueue = Promise.resolve();

/** Figures are drawn one at a time, each after a pause in which the page can scroll. */
function queueDrawing(holder) {
  drawingQueue = drawingQueue
    .then(() => new Promise((resolve) => setTimeout(resolve)))
    .then(() => drawFigure(holder))
    .catch(reportError);
}

const widthObserver = new ResizeObserver((changes) => {
  for (const { target: holder } of changes) {
    const hasNewWidth = holder.dataset.width !== String(holder.clientWidth);
    if (hasNewWidth && holder.checkVisibility()) {
      holder.dataset.width = holder.clientWidth;
      queueDrawing(holder);
    }
  }
});

/** Observes the figures in a part of the page afresh, which makes the observer report each of them once. */
function watchFigures(part) {
  for (const holder of part.querySelectorAll(".plotly-of")) {
    widthObserver.unobserve(holder);
    widthObserver.observe(holder);
  }
}

watchFigures(document);
darkScheme.addEventListener("change", () => {
  for (const holder of document.querySelectorAll(".plotly-of")) delete holder.dataset.width;
  watchFigures(document);
});
// Opening a fold reveals its figures without changing their width. The event does not bubble, so it is captured.
addEventListener("toggle", (event) => watchFigures(event.target), { capture: true });
