// Searching by whole words. People type words, and a sentence holds tokens without punctuation: "don't," is "do" "n't".

// Stands between two tokens that may have been written as one word.
const JOINT = "\x1f";
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー]/u;
const CLINGS = /^(n't|nt|na|ta|[smd]|ve|re|ll)$|^\p{sc=Hangul}/u;
const LETTER = /[\p{L}\p{M}]/u, DIGIT = /\p{N}/u;

const folded = (text, language) =>
  text.normalize("NFKC").toLocaleLowerCase(language).replace(/[’‘ʼ]/g, "'").replaceAll("ς", "σ");

function mayJoin(before, after) {
  const edges = [[...before].at(-1), [...after][0]];
  if (CLINGS.test(after) || before.includes("'") || before + after === "cannot") return true;
  if (edges.some((edge) => UNSPACED.test(edge))) return true;
  return !edges.every((edge) => LETTER.test(edge)) && !edges.every((edge) => DIGIT.test(edge));
}

function searchable(words, language) {
  const tokens = words.map((word) => folded(word, language));
  return tokens.map((token, index) => (index ? (mayJoin(tokens[index - 1], token) ? JOINT : " ") : "") + token).join("");
}

const literal = (text) => [...text].map((character) => `\\u{${character.codePointAt(0).toString(16)}}`).join(`${JOINT}?`);

// The tokenizer keeps a mark, or drops it and splits the word there.
function termPattern(term, inPart) {
  const edge = `[ ${JOINT}]`, pieces = term.split(/(\p{P}+)/u);
  const body = pieces.map((piece, index) => {
    if (index % 2 === 0) return literal(piece);
    const kept = `${JOINT}?${literal(piece)}${JOINT}?`;
    return pieces[index - 1] && pieces[index + 1] ? `(?:${kept}|${edge})` : `(?:${kept})?`;
  });
  if (inPart && UNSPACED.test(term)) return new RegExp(body.join(""), "u");
  return new RegExp(`(?:^|${edge})${body.join("")}\\.?(?:$|${edge})`, "u");
}

// The places of the sentences that have every word of the query. Nobody can see where a tokenizer
// will cut a script without spaces, so there a part of a word counts if no whole one is found.
function search({ sentences, language }, query) {
  const typed = folded(query, language).split(/\s+/).filter(Boolean);
  const terms = typed.filter((term) => /\P{P}/u.test(term));
  if (typed.length && !terms.length) return [];
  const texts = sentences.map(({ words }) => searchable(words, language));
  const having = (inPart) => {
    const patterns = terms.map((term) => termPattern(term, inPart));
    return texts.flatMap((text, index) => (patterns.every((pattern) => pattern.test(text)) ? [index] : []));
  };
  const whole = having(false);
  return whole.length ? whole : having(true);
}
