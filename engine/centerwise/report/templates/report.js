// Draws the figures, and saves one as an image.
const { figures, config, simulated } = JSON.parse(document.getElementById("drawing").textContent);
const plotOf = (number) => document.getElementById(`plot-${number}`);
const drawn = Promise.all(
  Object.entries(figures).map(([number, { data, layout }]) =>
    Plotly.newPlot(plotOf(number), data, layout, { ...config, displayModeBar: false, responsive: false })),
);
drawn.then(() => { document.body.dataset.drawn = "yes"; });

// Printing fires no resize, so a figure drawn in a narrow window is drawn again at the width of the paper.
function fit() {
  for (const number of Object.keys(figures)) {
    const plot = plotOf(number);
    if (plot.clientWidth !== plot.querySelector(".main-svg").width.baseVal.value) Plotly.relayout(plot, { width: plot.clientWidth });
  }
}
addEventListener("resize", fit);
for (const [name, printing] of [["beforeprint", true], ["afterprint", false]]) {
  addEventListener(name, () => { document.body.classList.toggle("printing", printing); fit(); });
}

document.addEventListener("click", async ({ target }) => {
  if (target.id === "print") return drawn.then(() => print());
  const { figure, format } = target.dataset;
  if (!format) return;
  const plot = plotOf(figure);
  const corner = { xref: "paper", yref: "paper", x: 1, y: 1, xanchor: "right", yanchor: "top", showarrow: false };
  const annotations = [...(plot.layout.annotations || []), ...(simulated ? [{ text: "Simulated data", opacity: 0.7, ...corner }] : [])];
  const size = { width: plot.clientWidth, height: plot.clientHeight, scale: format === "png" ? 3 : 1 };
  const href = await Plotly.toImage({ data: plot.data, layout: { ...plot.layout, annotations } }, { format, ...size });
  Object.assign(document.createElement("a"), { href, download: `figure-${figure}.${format}` }).click();
});
