// Picking a center by a click, and marking it in every figure. See figures/picking.py for the convention.
(() => {
  const picker = () => document.getElementById("center-picked");

  // The picked center's place in each trace of centers, and its name if that trace has one for it.
  function places(traces) {
    const picked = window.dash_component_api.getLayout(picker().id).props.value;
    const found = traces
      .filter((trace) => trace.meta === "centers")
      .map((trace) => [trace, trace.customdata.map(decodeURIComponent).indexOf(picked)])
      .filter(([, at]) => at >= 0);
    const column = (key) => found.map(([trace, at]) => trace[key]?.[at] ?? null);
    // A name near either edge runs inward.
    const textposition = found.map(([{ x }, at]) => {
      const along = (x[at] - Math.min(...x)) / (Math.max(...x) - Math.min(...x));
      return along > 0.75 ? "top left" : along < 0.15 ? "top right" : "top center";
    });
    return { x: column("x"), y: column("y"), text: column("text"), textposition };
  }

  // A new figure gets its mark before it is drawn, and so is drawn only once.
  document.addEventListener("drawing", ({ detail: figure }) => {
    const traces = figure.data.filter((trace) => trace.meta !== "picked");
    if (!picker() || !traces.some((trace) => trace.meta === "centers")) return;
    const color = getComputedStyle(document.body).getPropertyValue("--picked").trim();
    figure.data = [...traces, {
      meta: "picked",
      mode: "markers+text",
      marker: { color, size: 14, line: { color: "#fff", width: 1.5 } },
      textfont: { color, weight: 600, shadow: "auto" },
      cliponaxis: false,
      hoverinfo: "skip",
      showlegend: false,
      ...places(traces),
    }];
  });

  window.dash_clientside = window.dash_clientside || {};
  window.dash_clientside.centers = {
    pick() {
      const { callback_context: context, set_props: setProps } = window.dash_clientside;
      const center = context.triggered[0]?.value?.points[0]?.customdata;
      if (typeof center === "string" && picker()) setProps(picker().id, { value: decodeURIComponent(center) });
    },

    mark(picked) {
      for (const plot of document.querySelectorAll(".js-plotly-plot")) {
        if (plot.data?.at(-1)?.meta !== "picked") continue;
        const update = Object.entries(places(plot.data)).map(([key, values]) => [key, [values]]);
        Plotly.restyle(plot, Object.fromEntries(update), plot.data.length - 1);
      }
      if (picked && document.activeElement === picker()) {
        document.querySelector(".by-center")?.scrollIntoView({ behavior: "smooth" });
      }
    },
  };
})();
