// Light or dark. The choice holds on every page of a site.

/** Storage is refused in sandboxed frames and by some privacy settings. What it keeps then lasts one visit. */
function withStorage(use) {
  try {
    return use();
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
    return null;
  }
}

function restoreTheme() {
  const theme = withStorage(() => localStorage.getItem("lineagekit-theme"));
  if (theme) document.documentElement.dataset.theme = theme;
}

addEventListener("click", (event) => {
  if (!event.target.closest?.("#theme")) return;
  const { dataset } = document.documentElement;
  const isDark = dataset.theme
    ? dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  withStorage(() => localStorage.setItem("lineagekit-theme", dataset.theme));
});

// Going back may bring a page as it was left, without running its script again.
addEventListener("pageshow", restoreTheme);
restoreTheme();
