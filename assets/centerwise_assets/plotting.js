// A page's figures would all be drawn before the browser shows any of them. Here those in view come first, and the
// others follow one at a time. Dash waits for a figure before it draws that one again.
document.addEventListener("load", () => {
  if (!window.Plotly || Plotly.react.takesTurns) return;
  const react = Plotly.react;
  const draw = (plot, figure) => {
    document.dispatchEvent(new CustomEvent("drawing", { detail: figure }));
    return react(plot, figure);
  };
  const afterPaint = () => new Promise((done) => {
    requestAnimationFrame(() => setTimeout(done));
    setTimeout(done, 100); // A hidden tab paints nothing.
  });
  const soon = () => new Promise((done) => setTimeout(done));
  let line = null;
  Plotly.react = (plot, figure) => {
    const { top, bottom } = plot.getBoundingClientRect();
    if (top < innerHeight && bottom > 0) return draw(plot, figure);
    const turn = (line?.then(soon) ?? afterPaint()).then(() => plot.isConnected && draw(plot, figure));
    const end = turn.catch(() => {}).then(() => { if (line === end) line = null; });
    line = end;
    return turn;
  };
  Plotly.react.takesTurns = true;

  // Dash resizes every figure that it has just drawn, and plotly would draw it all again at the same size.
  const resize = Plotly.Plots.resize;
  Plotly.Plots.resize = (plot) => {
    const { width, height } = plot._fullLayout ?? {};
    const fits = Math.abs(width - plot.clientWidth) <= 1 && Math.abs(height - plot.clientHeight) <= 1;
    return fits ? Promise.resolve(plot) : resize(plot);
  };
}, true);
