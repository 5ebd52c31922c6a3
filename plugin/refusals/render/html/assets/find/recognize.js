// Tells how surely a text is an entry's error. A point is worth about one character of matching message.

const POINTS_FOR_THE_NAME_ALONE = 1e6;
const POINTS_FOR_A_LABELLED_NAME = 300;
const POINTS_FOR_A_MENTIONED_NAME = 10;
// A shorter wording, such as "is not", is in ordinary text by chance. It is in bytes, so Chinese needs fewer characters.
const SHORTEST_WORDING = 8;
const FEWEST_SHARED_PAIRS = 3;

// What replies put before their code: `error[`, `"code": "`, `Code: `, or the start of an id or of a type URI.
const LABEL = /(\[|(code|error|type)["']? ?[:=] ?["']?|refusal[./])$/;
const LONGEST_LABEL = 12;
const ONE_ORDINARY_WORD = /^[\p{P} ]*[a-z]*[\p{P} ]*$/u;
const PART_OF_A_NAME = /[\p{L}\p{N}_-]/u;

// Zero means that nothing in the query points to this row.
function recognitionPoints(row, query) {
  if (row.names.includes(query.text) && !row.ordinaryNames.includes(query.text)) return POINTS_FOR_THE_NAME_ALONE;
  const forName = highest(row.names, (name) => namePoints(row, name, query.text));
  const forWording = highest(row.wordings, (wording) => wordingPoints(wording, query.text));
  const forSimilarity = highest(row.messagePairs, (pairs) => similarityPoints(pairs, query.pairs));
  return forName + forWording + forSimilarity;
}

function highest(items, rate) {
  return Math.max(0, ...items.map(rate));
}

function namePoints(row, name, text) {
  const places = placesOfName(name, text);
  const labelled = places.find((place) => isLabelled(name, place, text));
  if (labelled !== undefined) {
    // A reply gives its own code first, and may then quote others.
    return POINTS_FOR_A_LABELLED_NAME / (1 + labelled / 200);
  }
  if (places.length && !row.ordinaryNames.includes(name)) return POINTS_FOR_A_MENTIONED_NAME;
  return 0;
}

// Where the text has the name, other than as part of a longer one.
function placesOfName(name, text) {
  const places = [];
  if (!name) return places;
  for (let place = text.indexOf(name); place >= 0; place = text.indexOf(name, place + 1)) {
    const neighbours = text.charAt(place - 1) + text.charAt(place + name.length);
    if (!PART_OF_A_NAME.test(neighbours)) places.push(place);
  }
  return places;
}

function isLabelled(name, place, text) {
  if (place === 0) return text[name.length] === ":";
  return LABEL.test(text.slice(Math.max(0, place - LONGEST_LABEL), place));
}

// The length of the wording's `message` and of its `contains`, each if the text has all of it.
function wordingPoints(wording, text) {
  const found = [];
  if (hasInOrder(text, wording.pieces)) found.push(...wording.pieces);
  if (wording.contains.every((part) => text.includes(part))) found.push(...wording.contains);
  if (!found.length) return 0;
  const matched = found.join(" ");
  if (ONE_ORDINARY_WORD.test(matched) || new TextEncoder().encode(matched).length < SHORTEST_WORDING) return 0;
  return matched.length;
}

function hasInOrder(text, pieces) {
  let position = 0;
  for (const piece of pieces) {
    position = text.indexOf(piece, position);
    if (position < 0) return false;
    position += piece.length;
  }
  return true;
}

// For part of a message, or a message with other values: half of either text's pairs of words must be in the other.
function similarityPoints(messagePairs, queryPairs) {
  const shared = messagePairs.filter((pair) => queryPairs.has(pair));
  if (shared.length < FEWEST_SHARED_PAIRS) return 0;
  if (shared.length < Math.min(messagePairs.length, queryPairs.size) / 2) return 0;
  // Most words are in two pairs.
  const characters = shared.join("").length / 2;
  // Of two messages that share as much, the one with less left over is the closer.
  return characters + shared.length / messagePairs.length;
}
