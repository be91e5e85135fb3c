// Files in and out: drop zones, downloads, and a figure as an image.
(() => {
  const closest = (event, selector) => event.target.closest?.(selector);

  function upload(zone, file) {
    if (!file || zone.dataset.sending) return;
    const say = (text, failed) => {
      zone.querySelector(".drop-status").textContent = text;
      zone.toggleAttribute("data-failed", Boolean(failed));
    };
    const limit = Number(zone.dataset.limit);
    if (file.size > limit * 2 ** 20) return say(`“${file.name}” is larger than the server's limit of ${limit} MB.`, true);
    const show = (share) => {
      zone.style.setProperty("--sent", `${100 * share}%`);
      say(share < 1 ? `Uploading “${file.name}”: ${Math.floor(100 * share)}%` : `Saving “${file.name}”`);
    };
    const form = new FormData();
    form.append("file", file);
    // XMLHttpRequest, because fetch does not report an upload's progress.
    const request = new XMLHttpRequest();
    request.open("POST", zone.dataset.upload);
    request.responseType = "json";
    request.upload.onprogress = (event) => show(event.loaded / event.total);
    request.onloadend = () => {
      delete zone.dataset.sending;
      if (request.status !== 200) return say(request.response?.message || "The file could not be sent.", true);
      say("");
      window.centerwise.goTo(request.response.next || location.pathname);
    };
    zone.dataset.sending = "yes";
    show(0);
    request.send(form);
  }

  function save(href, name) {
    Object.assign(document.createElement("a"), { href, download: name }).click();
  }

  async function download(link) {
    if (link.ariaBusy === "true") return;
    link.ariaBusy = "true";
    try {
      const response = await fetch(link.href);
      if (!response.ok) return window.centerwise.complain((await response.json()).message);
      const href = URL.createObjectURL(await response.blob());
      save(href, decodeURIComponent(response.headers.get("X-Filename")));
      setTimeout(() => URL.revokeObjectURL(href), 60000);
    } catch {
      window.centerwise.complain("The download did not arrive. Try again.");
    } finally {
      link.ariaBusy = null;
    }
  }

  async function saveFigure(card, format) {
    const plot = card.querySelector(".js-plotly-plot");
    const layout = { ...plot.layout };
    // The image travels without the page, so it must say for itself that the data are simulated.
    if (document.querySelector("#header .simulated, .page-lab, .page-tour")) {
      const corner = { xref: "paper", yref: "paper", x: 1, y: 1, xanchor: "right", yanchor: "top", showarrow: false };
      layout.annotations = [...(layout.annotations || []), { text: "Simulated data", opacity: 0.7, ...corner }];
    }
    const size = { width: plot.clientWidth, height: plot.clientHeight, scale: format === "png" ? 3 : 1 };
    save(await Plotly.toImage({ data: plot.data, layout }, { format, ...size }), `${card.dataset.chart}.${format}`);
  }

  async function copy(button) {
    const code = button.closest(".code").querySelector("pre");
    getSelection().selectAllChildren(code);
    // The clipboard is closed to pages without HTTPS. There the text is left selected.
    await navigator.clipboard?.writeText(code.textContent);
    button.textContent = navigator.clipboard ? "Copied" : "Press Ctrl+C";
    setTimeout(() => { button.textContent = "Copy"; }, 2000);
  }

  document.addEventListener("click", (event) => {
    const zone = closest(event, "[data-upload]");
    const link = closest(event, "a[data-download]");
    const tool = closest(event, ".tool[data-action]");
    if (zone) {
      const input = Object.assign(document.createElement("input"), { type: "file" });
      input.onchange = () => upload(zone, input.files[0]);
      input.click();
    } else if (link) {
      event.preventDefault();
      event.stopPropagation();
      download(link);
    } else if (tool?.dataset.action === "copy") copy(tool);
    else if (tool) saveFigure(tool.closest(".chart"), tool.dataset.action);
  }, true);

  // A file dropped beside the zone would replace the page, so it too goes to the page's zone.
  for (const name of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(name, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      const zone = closest(event, "[data-upload]") || document.querySelector(".home [data-upload]");
      zone?.toggleAttribute("data-over", name === "dragover");
      if (zone && name === "drop") upload(zone, event.dataTransfer.files[0]);
    });
  }
})();
