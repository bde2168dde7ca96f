// Draws each figure that figures.py described, once it is in an open part of the page, and again when its width changes.
const FONT = { family: getComputedStyle(document.body).fontFamily, size: 11, color: "#586474" };
const TOOLBAR = 24;
const isNarrow = () => matchMedia("(max-width: 900px)").matches;

/** Saves the figure with plotly's own labels, since a chart's labels on the page are HTML. */
function saver(holder) {
  const click = () => {
    const { data, layout } = JSON.parse(holder.nextElementSibling.textContent);
    data.forEach((trace, at) => (trace.visible = holder.data[at].visible));
    const height = layout.yaxis.title ? 480 : 180 + 60 * layout.yaxis.tickvals.length;
    const whole = { ...layout, yaxis: { ...layout.yaxis, automargin: true }, legend: { orientation: "h", yref: "container", y: 0, yanchor: "bottom" } };
    const filename = holder.closest("figure").dataset.name;
    Plotly.downloadImage({ data, layout: { ...whole, margin: { t: 30 } } }, { format: "png", width: 1100, height, scale: 2, filename });
  };
  return { name: "save", title: "Save as PNG", icon: Plotly.Icons.camera, click };
}

/** Moves a chart's lines and axes onto its tracks, so that y is in pixels from the top. Returns their height. */
function fitToTracks(lines, { data, layout }) {
  const box = lines.getBoundingClientRect();
  const rows = [...lines.querySelectorAll(".row:not(.head)")];
  const tracks = rows.map((row) => [...row.querySelectorAll(".track")].map((track) => track.getBoundingClientRect()));
  const pixel = (y) => {
    const { top, height } = tracks[Math.round(y)][0];
    return top - box.top + height * (0.5 + y - Math.round(y));
  };
  for (const trace of data) trace.y = trace.y.map((y) => (y === null ? y : pixel(y)));
  tracks[0].forEach(({ left, right }, at) => {
    const domain = [left, right].map((x) => Math.min(Math.max((x - box.left) / box.width, 0), 1));
    const axis = Object.assign(layout[`xaxis${at ? at + 1 : ""}`], { domain, title: null, nticks: right - left < 120 ? 2 : 4, tickangle: 0 });
    if (axis.tickvals && right - left < 130) axis.ticktext = axis.ticktext.map((text, place) => (place === 1 ? text : ""));
  });
  const height = rows.at(-1).getBoundingClientRect().bottom - box.top;
  Object.assign(layout.yaxis, { range: [height, 0], tickvals: rows.map((_, y) => pixel(y)), showticklabels: false });
  return height;
}

async function drawFigure(holder) {
  const figure = JSON.parse(holder.nextElementSibling.textContent);
  const lines = holder.closest(".lines");
  const inner = lines ? fitToTracks(lines, figure) : isNarrow() ? 190 : 230;
  const sides = lines ? { l: 0, r: 0, b: 22 } : { l: 58, r: 6, b: 44 };
  const sized = (legend) => ({
    height: TOOLBAR + inner + sides.b + legend,
    margin: { ...sides, t: TOOLBAR, b: sides.b + legend, autoexpand: false },
  });
  const layout = {
    ...figure.layout,
    ...sized(0),
    width: holder.clientWidth,
    font: FONT,
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    hovermode: "closest",
    hoverlabel: { bgcolor: "#fff", bordercolor: "#cfd6de", font: { ...FONT, color: "#16202c" }, align: "left" },
    // On a phone a drag scrolls the page, until the zoom button is pressed.
    dragmode: isNarrow() ? false : "zoom",
    legend: { orientation: "h", xref: "container", yref: "container", x: 0, y: 0, yanchor: "bottom", maxheight: 2000, tracegroupgap: 0 },
    modebar: { bgcolor: "rgba(0,0,0,0)", color: "#9aa4b1", activecolor: "#1f62a8" },
  };
  const buttons = [["zoom2d", "pan2d", "resetScale2d", saver(holder)]];
  await Plotly.newPlot(holder, figure.data, layout, { displaylogo: false, modeBarButtons: buttons, doubleClick: "reset", showTips: false });
  const legend = holder.querySelector(".legend .bg")?.getBoundingClientRect().height ?? 0;
  if (legend) await Plotly.relayout(holder, sized(legend));
  if (lines) lines.style.paddingBottom = `${sides.b + legend}px`;
  holder.on("plotly_click", ({ points }) => points[0].customdata && go(points[0].customdata));
  holder.dataset.drawn = "yes";
}

let drawing = Promise.resolve();
const widths = new ResizeObserver((changes) => {
  for (const { target } of changes) {
    if (!target.checkVisibility() || target.dataset.width === String(target.clientWidth)) continue;
    target.dataset.width = target.clientWidth;
    // One at a time, with a pause in which the page can scroll.
    drawing = drawing.then(() => new Promise(setTimeout)).then(() => drawFigure(target)).catch(reportError);
  }
});
const watchFigures = (part) => part.querySelectorAll(".plotly-of").forEach((holder) => (widths.unobserve(holder), widths.observe(holder)));
watchFigures(document);
addEventListener("toggle", ({ target }) => watchFigures(target), true);
