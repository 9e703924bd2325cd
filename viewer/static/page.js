// What every page needs.

export const $ = (selector, root = document) => root.querySelector(selector);

export async function ask(address, options) {
  const response = await fetch(address, options);
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export async function correct(correction) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(correction) };
  return (await (await ask("/corrections", options)).json()).id;
}

// The server has escaped every value in what it sends.
export async function fill(selector, address, options) {
  $(selector).innerHTML = await (await ask(address, options)).text();
}

export async function renew(selector, address = location.href) {
  const page = new DOMParser().parseFromString(await (await ask(address)).text(), "text/html");
  const fresh = $(selector, page).innerHTML;
  if (fresh !== $(selector).innerHTML) $(selector).innerHTML = fresh;
}

let toastTimer;
export function toast(text) {
  Object.assign($("#toast"), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").hidden = true), 4000);
}

addEventListener("unhandledrejection", (event) => {
  if (event.reason.name !== "AbortError") toast(event.reason.message);
  event.preventDefault();
});
