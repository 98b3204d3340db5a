/** Times show in the reader's zone, or in UTC if they choose. Their titles always give UTC. */

const CHOICE = "backtrail-utc";
const IN_A_SENTENCE = /(\d{4}-\d\d-\d\d) (\d\d:\d\d) UTC/g;

const inUtc = () => localStorage.getItem(CHOICE) !== null;

/**
 * An element with `data-times` holds text in which the server has written some.
 * @param {ParentNode} within
 */
export function localiseTimes(within) {
  const { format } = new Intl.DateTimeFormat(undefined, {
    year: "numeric",
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
    timeZoneName: "short",
    timeZone: inUtc() ? "UTC" : undefined,
  });
  for (const time of within.querySelectorAll("time")) time.textContent = format(new Date(time.dateTime));
  for (const element of /** @type {NodeListOf<HTMLElement>} */ (within.querySelectorAll("[data-times]"))) {
    const text = (element.dataset.times ||= String(element.textContent));
    element.textContent = text.replace(IN_A_SENTENCE, (_, day, time) => format(new Date(`${day}T${time}Z`)));
  }
}

/** @param {HTMLElement} button Stays hidden from a reader who lives in UTC. */
export function offerUtc(button) {
  const show = () => (button.ariaPressed = String(inUtc()));
  button.hidden = new Intl.DateTimeFormat().resolvedOptions().timeZone === "UTC";
  button.onclick = () => {
    if (inUtc()) localStorage.removeItem(CHOICE);
    else localStorage.setItem(CHOICE, "");
    localiseTimes(document);
    show();
  };
  show();
}
