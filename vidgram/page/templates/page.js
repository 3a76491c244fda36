// Users' words reach the document only as text nodes and attribute values, never as markup.

const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Without a script, all grammars stand one below another.
function offerGrammars(choice) {
  const grammars = document.querySelectorAll(".grammar");
  const show = () => {
    const chosen = Number(choice.querySelector(":checked").value);
    grammars.forEach((grammar, index) => (grammar.hidden = index !== chosen));
  };
  choice.hidden = grammars.length < 2;
  choice.addEventListener("change", show);
  show();
}

// Drawing a tree. Lengths are in pixels.

const LEVEL = 24, TOP = 12, FOOT = 40, GAP = 12, NARROWEST = 38;
const ruler = document.createElement("canvas").getContext("2d");
const style = getComputedStyle(document.documentElement);
const WORD_FONT = style.getPropertyValue("--word-font"), LABEL_FONT = style.getPropertyValue("--label-font");

function textWidth(text, font) {
  ruler.font = font;
  return ruler.measureText(text).width;
}

// All trees of a sentence share these columns, so that equal phrases look equal.
function columns({ words, trees }) {
  let width = 0;
  const middles = words.map((word, index) => {
    const tags = trees.map((tree) => textWidth(tree.tags[index], LABEL_FONT));
    const own = Math.max(NARROWEST, Math.max(textWidth(word, WORD_FONT), ...tags) + GAP);
    return (width += own) - own / 2;
  });
  const across = (place) => {
    const left = middles[Math.floor(place)];
    return left + (place % 1) * (middles[Math.ceil(place)] - left);
  };
  return { width, across };
}

const spanOf = ([start, end]) => `${start}-${end}`;

function lacking(tree, other) {
  const known = new Set(other.phrases.map(spanOf));
  return tree.phrases.filter((phrase) => !known.has(spanOf(phrase)));
}

function bracketed(words, tree, marked) {
  const texts = [...words];
  for (const phrase of tree.phrases) {
    const [, , label, , , children] = phrase;
    const name = marked.includes(phrase) ? `differs: ${label}` : label;
    texts.push(`[${[name, ...children.map((child) => texts[child])].join(" ").trim()}]`);
  }
  return texts.at(-1);
}

// Each phrase is a bar with a leg down to each child, as in the study's figures.
function drawTree(words, tree, marked, { width, across }) {
  const levels = tree.phrases.at(-1)[4];
  const up = (level) => TOP + (levels - level) * LEVEL;
  const points = words.map((_, index) => [across(index), up(0)]);
  const branches = [], labels = [];
  for (const phrase of tree.phrases) {
    const [, , label, place, level, children] = phrase;
    const x = across(place), y = up(level), differs = marked.includes(phrase);
    const legs = children.map((child) => points[child]);
    const inner = legs.slice(1, -1).map((leg) => `M${leg}V${y}`).join("");
    const d = `M${legs[0]}V${y}H${legs.at(-1)[0]}V${legs.at(-1)[1]}${inner}`;
    const kind = differs ? "differs" : "agrees";
    points.push([x, y]);
    branches.push(svg("path", { d, class: kind, "data-span": spanOf(phrase) }));
    const text = (differs ? "×" : "") + label;
    if (!text) continue;
    const half = textWidth(text, LABEL_FONT) / 2 + 4;
    const box = svg("rect", { x: x - half, y: y - 8, width: 2 * half, height: 16, rx: 4 });
    labels.push(svg("g", { class: `label ${kind}` }, box, svg("text", { x, y: y + 4 }, text)));
  }
  const leaves = words.flatMap((word, index) => [
    svg("text", { x: across(index), y: up(0) + 16, class: "word" }, word),
    svg("text", { x: across(index), y: up(0) + 32, class: "tag" }, tree.tags[index]),
  ]);
  const height = up(0) + FOOT;
  const spoken = bracketed(words, tree, marked);
  const frame = { width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": spoken };
  return svg("svg", frame, ...branches, ...labels, ...leaves);
}

const QUOTED = 4;

function verdict(words, marked, basis) {
  if (!marked.length) return [`No phrase that ${basis.title} lacks.`];
  const quoted = marked
    .slice(0, QUOTED)
    .map(([start, end]) => html("q", { class: "words" }, words.slice(start, end).join(" ")));
  if (marked.length > QUOTED) quoted.push(`and ${marked.length - QUOTED} more`);
  const opening = `${marked.length} ${marked.length === 1 ? "phrase" : "phrases"} that ${basis.title} lacks: `;
  return [html("b", {}, opening), ...quoted.flatMap((quote, index) => (index ? [", ", quote] : [quote]))];
}

function drawSentence(set, sentence, basis) {
  const { words, trees } = sentence, layout = columns(sentence);
  byId("forest").style.setProperty("--tree-width", `${layout.width}px`);
  return trees.map((tree, index) => {
    const { title, origin } = set.sources[index], marked = lacking(tree, trees[basis]);
    const drawing = drawTree(words, tree, marked, layout);
    const standard = trees.length > 1 ? ["The others are compared with this tree."] : [];
    return html(
      "figure",
      { class: index === basis ? "card basis" : "card" },
      html("figcaption", {}, html("b", {}, title), " ", html("small", {}, origin)),
      html("div", { class: "drawing", lang: set.language }, drawing),
      html("p", { class: "verdict" }, ...(index === basis ? standard : verdict(words, marked, set.sources[basis]))),
    );
  });
}

// Searching. People do not type the spaces that a tokenizer puts into Chinese, Japanese or Thai.

const UNSPACED = / ?([\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]) ?/gu;
const plain = (text) => text.normalize("NFKC").toLowerCase();

function matches(words, query) {
  const text = plain(words.join(" ")).replace(UNSPACED, "$1");
  return plain(query).split(/\s+/).every((term) => text.includes(term));
}

function offerTrees(sets) {
  const [search, which, basis, list, differing] = ["search", "set", "basis", "sentences", "differing"].map(byId);
  const current = () => sets[which.value];
  const differ = ({ trees }) => trees.some((tree) => lacking(tree, trees[basis.value]).length);

  function draw() {
    const sentence = current().sentences[list.value];
    byId("forest").replaceChildren(...(sentence ? drawSentence(current(), sentence, Number(basis.value)) : []));
  }

  function find() {
    const { sentences } = current(), chosen = list.value;
    const options = sentences.flatMap((sentence, index) =>
      matches(sentence.words, search.value) && (!differing.checked || differ(sentence))
        ? [new Option(sentence.words.join(" "), index)]
        : [],
    );
    list.replaceChildren(...options);
    list.selectedIndex = Math.max(0, options.findIndex((option) => option.value === chosen));
    byId("found").textContent = `${options.length} of ${sentences.length} sentences`;
    draw();
  }

  function open() {
    const { sources, language } = current();
    basis.replaceChildren(...sources.map(({ title, origin }, index) => new Option(`${title} · ${origin}`, index)));
    basis.disabled = differing.disabled = sources.length < 2;
    differing.checked &&= !differing.disabled;
    list.lang = language;
    list.replaceChildren();
    find();
  }

  which.append(...sets.map(({ name }, index) => new Option(name, index)));
  which.addEventListener("change", open);
  search.addEventListener("input", find);
  basis.addEventListener("change", find);
  differing.addEventListener("change", find);
  list.addEventListener("change", draw);
  open();
}

if (byId("grammar-choice")) offerGrammars(byId("grammar-choice"));
if (byId("tree-sets")) offerTrees(JSON.parse(byId("tree-sets").textContent));
