// Chooses and orders rows. Each function returns the best row first.

// The rows that `rate` gives more than zero.
function ranked(rows, rate) {
  const rated = rows.map((row) => ({ row, points: rate(row) }));
  const found = rated.filter(({ points }) => points > 0);
  found.sort((a, b) => b.points - a.points);
  return found.map(({ row }) => row);
}

// For the site's search box: only the rows whose error the query is.
function recognizedRows(rows, query) {
  return ranked(rows, (row) => recognitionPoints(row, query));
}

// For the index's filter: the recognized rows, and then those that have the typed words.
function filteredRows(rows, query) {
  return ranked(rows, (row) => recognitionPoints(row, query) + typedWordsPoints(row, query));
}

// A typed word may be any part of a word of the entry.
function typedWordsPoints(row, query) {
  if (row.names.includes(query.text)) return 9;
  // Such as "HTTP/1.1 409 Conflict". A status with no phrase is only a number, which may be there by chance.
  if (row.statusLines.some((line) => line.includes(" ") && query.text.includes(line))) return 8;
  if (!query.words.length || !query.words.every((word) => row.allText.includes(word))) return 0;
  const wordsInHeading = query.words.filter((word) => row.heading.includes(word));
  let points = 1 + wordsInHeading.length / query.words.length;
  if (row.names.some((name) => name.includes(query.text))) points += 2;
  if (row.heading.includes(query.text)) points += 2;
  if (row.messageText.includes(query.text)) points += 1;
  return points;
}

// For a message whose wording has changed: the rows that share most words with it, or that it names.
function rowsWithCommonWords(rows, query) {
  const isLongEnough = (word) => word.length > 2;
  const wanted = new Set(query.words.filter(isLongEnough));
  const found = ranked(rows, (row) => {
    const words = [...new Set(wordsOf(row.messageText || row.heading))].filter(isLongEnough);
    const shared = words.filter((word) => wanted.has(word)).length;
    if (shared >= 2 && shared >= Math.min(wanted.size, words.length) / 2) return shared + shared / words.length;
    return row.names.some((name) => placesOfName(name, query.text).length) ? 1 : 0;
  });
  return found.slice(0, 10);
}

// For a typo in a code: the rows with a name that is nearly this one.
function rowsWithSimilarName(rows, text) {
  const withoutPunctuation = (name) => wordsOf(name).join("");
  const wanted = withoutPunctuation(text).slice(0, 80);
  if (!wanted) return [];
  const found = ranked(rows, (row) => highest(row.names, (name) => nameSimilarity(wanted, withoutPunctuation(name))));
  return found.slice(0, 5);
}

function nameSimilarity(wanted, name) {
  const typosAllowed = Math.max(1, Math.floor(wanted.length / 3));
  if (Math.abs(name.length - wanted.length) <= typosAllowed) {
    const typos = editDistance(wanted, name);
    if (typos <= typosAllowed) return 1 + typosAllowed - typos;
  }
  const oneHoldsTheOther = name.includes(wanted) || wanted.includes(name);
  if (oneHoldsTheOther && Math.min(name.length, wanted.length) > 3) return 0.5;
  return 0;
}
