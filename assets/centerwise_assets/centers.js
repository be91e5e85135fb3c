// Picking a center by a click, and marking it in every figure. See figures/centers.py for the convention.
window.dash_clientside = window.dash_clientside || {};
window.dash_clientside.centers = {
  pick() {
    const { callback_context: context, set_props: setProps } = window.dash_clientside;
    const center = context.triggered[0]?.value?.points[0]?.customdata;
    const picker = document.querySelector("#centers-picked, #performance-picked");
    if (Number.isInteger(center) && picker) setProps(picker.id, { value: String(center) });
  },

  highlight(picked = null, finished, figures, ids) {
    // The hover text opens with the name, in bold and escaped.
    const nameIn = (text) => text.split("<br>")[0].replace(/^(<b>(?:&[^;]+;|[^&<]){20})[^<]{3,}/, "$1…");
    const mark = (trace) => {
      const at = picked === null ? -1 : trace.customdata.indexOf(Number(picked));
      const named = trace.textposition && { mode: "markers+text", text: trace.hovertext.map((text, i) => (i === at ? nameIn(text) : "")) };
      return { ...trace, ...named, selectedpoints: at < 0 ? null : [at] };
    };
    const isCenters = (trace) => trace.meta === "centers";
    figures.forEach((figure, position) => {
      if (!figure.data.some((trace) => isCenters(trace) && (picked !== null || trace.selectedpoints))) return;
      const data = figure.data.map((trace) => (isCenters(trace) ? mark(trace) : trace));
      window.dash_clientside.set_props(ids[position], { figure: { ...figure, data } });
    });
    if (picked !== null && document.activeElement?.id === "centers-picked") {
      document.getElementById("centers-each")?.scrollIntoView({ behavior: "smooth" });
    }
  },
};

// Dash's slider offers no way to name its handles for a screen reader.
new MutationObserver(() => {
  for (const handle of document.querySelectorAll(".cut-slider [role=slider]:not([aria-label='Drag the cut'])")) {
    handle.setAttribute("aria-label", "Drag the cut");
  }
}).observe(document.body, { childList: true, subtree: true });
