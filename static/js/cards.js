/** What the canvas draws: cards made of lines, and edges between them. */

/**
 * One line of a card. Its `look` is a list of style classes.
 * @template Action
 * @typedef {{ text: string, look: string, action?: Action }} Line
 */

/**
 * @template Action
 * @typedef {{ id: string, look: string, lines: Line<Action>[], action?: Action }} Card
 */

/**
 * Joins two lines, by their places on their cards. Such edges are drawn in place of the cards' own.
 * @typedef {{ from: number, to: number, look: string }} LineEdge
 */

/**
 * @template Action
 * @typedef {object} Graph
 * @property {Card<Action>[]} cards
 * @property {{ from: string, to: string, look: string, lines?: LineEdge[] }[]} edges
 * @property {string} focus The card to keep in view where not all of them fit.
 */

export const number = new Intl.NumberFormat("en", { maximumSignificantDigits: 12 }).format;

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} text */
export const fact = (text, look = "") => ({ text, look: `fact ${look}` });

/** @param {string | null} owner */
export const ownerLine = (owner) => fact(owner ?? "no owner", owner ? "owner" : "owner nobody");
