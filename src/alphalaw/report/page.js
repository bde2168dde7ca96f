const axis = { automargin: true, gridcolor: "#eceef1", zeroline: false, title: { standoff: 8 } };
const template = {
  layout: {
    font: { family: "system-ui, Helvetica, Arial, sans-serif", size: 12, color: "#111827" },
    margin: { l: 10, r: 16, t: 30, b: 10 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", font: { size: 10 } },
    hovermode: "closest",
    xaxis: axis,
    yaxis: { ...axis, ticklabelstandoff: 6 },
  },
};

async function drawAll() {
  for (const [index, figure] of [...document.querySelectorAll("figure")].entries()) {
    const { data, layout } = JSON.parse(figure.querySelector("script").textContent);
    const plot = figure.querySelector(".plot");
    await Plotly.newPlot(plot, data, { ...layout, template }, { responsive: true, displayModeBar: false });
    figure.querySelector("button").onclick = () =>
      Plotly.downloadImage(plot, { format: "svg", filename: `figure-${index + 1}`, width: plot.clientWidth, height: plot.clientHeight });
    // One figure at a time, so that the page scrolls while the rest are drawn.
    await new Promise((resume) => setTimeout(resume));
  }
  document.body.dataset.drawn = "all";
}

drawAll();
