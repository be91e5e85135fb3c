// The few things that only the browser can do: navigation, progress, the presentation view, a lost connection.
(() => {
  const pageLoad = crypto.getRandomValues(new Uint32Array(2)).join("-");
  const config = () => JSON.parse(document.getElementById("_dash-config").textContent);
  const setProps = (id, props) => window.dash_clientside.set_props(id, props);
  let sent = 0;

  window.centerwise = {
    // Lets the server tell which of two requests from this page is the later.
    stamp: (payload) => { payload.stamp = [pageLoad, ++sent]; },
    reloadPage: () => setProps("page-reload", { data: Math.random() }),
    goTo(path) {
      if (path === location.pathname) return this.reloadPage();
      history.pushState({}, "", path);
      dispatchEvent(new CustomEvent("_dashprivate_pushstate"));
      scrollTo(0, 0);
    },
    complain: (message) => setProps("notifications", {
      sendNotifications: [{ action: "show", message, color: "red", autoClose: 15000, closeButtonProps: { "aria-label": "Dismiss" } }],
    }),
  };

  window.dash_clientside = window.dash_clientside || {};
  window.dash_clientside.centerwise = {
    goTo: (path) => { if (path) window.centerwise.goTo(path); },
    setTitle: (title) => { document.title = title ? `${title} · Centerwise` : "Centerwise"; },
    // The status is gone if the user left the page while it was on its way.
    showProgress: (status = {}, told) => [
      status.message || "Working",
      status.fraction > 0 ? status.fraction : null,
      status.news && status.news !== told ? status.news : window.dash_clientside.no_update,
    ],
  };

  window.dashAgGridFunctions = window.dashAgGridFunctions || {};
  window.dashAgGridFunctions.compareCells = (column) => (a, b, first, second) => {
    const [x, y] = [first.data.cells[column][0], second.data.cells[column][0]];
    return x !== null && y !== null ? x - y : a.localeCompare(b, "en", { numeric: true });
  };

  // A list is drawn only once it opens, and by then Mantine has told a screen reader that there is none.
  let chooser;
  new MutationObserver(() => {
    const list = document.querySelector("#overlays [role=listbox]");
    chooser?.setAttribute("aria-expanded", "false");
    chooser?.removeAttribute("aria-controls");
    chooser = list && document.querySelector("[role=combobox][data-expanded]");
    chooser?.setAttribute("aria-expanded", "true");
    chooser?.setAttribute("aria-controls", list.id);
  }).observe(document.getElementById("overlays"), { childList: true, subtree: true });

  function present(on) {
    document.documentElement.classList.toggle("presenting", on);
    sessionStorage.presenting = on ? "yes" : "";
    dispatchEvent(new Event("resize"));
  }
  if (sessionStorage.presenting) present(true);
  document.addEventListener("click", (event) => {
    if (event.target.closest("[data-action=present]")) present(!document.documentElement.matches(".presenting"));
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && document.documentElement.matches(".presenting")) present(false);
  });

  // Dash says nothing when a callback gets no answer, which would leave old results beside new settings.
  const plainFetch = window.fetch;
  let leaving = false;
  addEventListener("beforeunload", () => { leaving = true; });
  // The banner is modal, since a setting changed now would be neither saved nor answered.
  function announce(message) {
    const banner = document.getElementById("connection");
    if (banner.open || leaving) return false;
    banner.querySelector("p").textContent = message;
    banner.showModal();
    return true;
  }
  function reloadWhenBack() {
    plainFetch(`${config().requests_pathname_prefix}healthz`)
      .then((response) => (response.ok ? location.reload() : Promise.reject()))
      .catch(() => setTimeout(reloadWhenBack, 2000));
  }
  function lost() {
    const message = "The server is not answering, so this page may be out of date. It will reload when the server is back.";
    if (announce(message)) setTimeout(reloadWhenBack, 2000);
  }
  window.fetch = (url, options) => {
    const answer = plainFetch(url, options);
    if (String(url).includes("_dash-update-component")) {
      answer.then((response) => {
        if (response.status === 401) announce("You are no longer signed in. Reload the page to carry on.");
        else if (response.status > 501) lost();
        else if (!response.ok) announce("This page could not be updated. Reload it to carry on.");
      }, lost);
    }
    return answer;
  };
})();
