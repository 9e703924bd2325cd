// The archive and the corrections, kept up to date.
import { correct, renew } from "./page.js";

setInterval(() => document.hidden || renew("#live"), 2000);
addEventListener("click", async ({ target }) => {
  if (!target.dataset.undo) return;
  await correct({ kind: "undo", id: target.dataset.undo });
  await renew("#live");
});
