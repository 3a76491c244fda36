// All that the reader has chosen is `view`, which the browser's history keeps. `render` sets both the controls
// and what they control from it, so the two agree after Back, Forward and Reload.

const treeData = byId("tree-sets")?.textContent ?? "[]";
const sets = JSON.parse(treeData);
const grammars = [...document.querySelectorAll(".grammar")];
const grammarChoices = [...document.querySelectorAll("[name=grammar]")];

const UNFILTERED = { query: "", symbol: "", differing: false, basis: 0, sentence: -1 };
// A view of an earlier page at this address would point to other sentences.
const OPENING = { page: treeData.length, grammar: 0, entry: "", set: 0, ...UNFILTERED };
const remembered = () => (history.state?.page === OPENING.page ? history.state : null);
let view = remembered() ?? OPENING;

// Without a script, all grammars stand one below another.
function renderSymbols() {
  byId("grammar-choice").hidden = grammars.length < 2;
  grammars.forEach((grammar, index) => (grammar.hidden = index !== view.grammar));
  grammarChoices[view.grammar].checked = true;
  document.querySelector(".grammar .sought")?.classList.remove("sought");
  byId(view.entry)?.classList.add("sought");
  byId(view.entry)?.closest("details")?.setAttribute("open", "");
}

const symbolsOf = (source, tree) =>
  [...tree.tags, ...tree.phrases.map(([, , label]) => label)].map((name) => symbolId(source, name));

function symbolOptions({ sources }) {
  const groups = sources.filter((source) => source.grammar !== null).map((source) => {
    const entries = [...grammars[source.grammar].querySelectorAll("[id^=symbol-]")];
    const options = entries.map((entry) => new Option(`${entry.querySelector(".symbol").textContent} of ${source.name}`, entry.id));
    return html("optgroup", { label: source.name }, ...options);
  });
  return [new Option("any", ""), ...groups.filter((group) => group.children.length)];
}

function sentenceOption(set, index) {
  const choice = html("input", { type: "radio", name: "sentence", value: index, autocomplete: "off" });
  return html("label", {}, choice, html("span", {}, set.sentences[index].words.join(" ")));
}

// Replacing a control's options would take the keyboard's focus from it, so that waits until they change.
function offer(control, key, options) {
  if (control.dataset.key !== String(key)) control.replaceChildren(...options());
  control.dataset.key = key;
}

function renderTrees() {
  const set = sets[view.set], list = byId("sentences"), { sources, sentences } = set;
  const found = search(set, view.query).filter((index) => {
    const { trees } = sentences[index];
    if (view.differing && !trees.some((tree) => lacking(tree, trees[view.basis]).length)) return false;
    return !view.symbol || trees.some((tree, place) => symbolsOf(sources[place], tree).includes(view.symbol));
  });
  const chosen = found.includes(view.sentence) ? view.sentence : found[0];

  offer(byId("set"), "all", () => sets.map(({ name }, index) => new Option(name, index)));
  offer(byId("symbol"), view.set, () => symbolOptions(set));
  offer(byId("basis"), view.set, () => sources.map(({ name }, index) => new Option(name, index)));
  offer(list, [view.set, ...found], () => found.map((index) => sentenceOption(set, index)));
  for (const name of ["set", "symbol", "basis"]) byId(name).value = view[name];
  if (byId("search").value !== view.query) byId("search").value = view.query;
  byId("differing").checked = view.differing;
  byId("basis").disabled = byId("differing").disabled = sources.length < 2;
  Object.assign(list, { lang: set.language, dir: set.direction });
  const hint = !found.length && view.query.trim() ? ". The search takes whole words." : "";
  byId("found").textContent = `${found.length} of ${sentences.length} sentences${hint}`;
  if (!found.length) return byId("forest").replaceChildren();

  const choice = list.querySelector(`[value="${chosen}"]`), { offsetTop, offsetHeight } = choice.parentNode;
  choice.checked = true;
  list.scrollTop = Math.min(offsetTop, Math.max(list.scrollTop, offsetTop + offsetHeight - list.clientHeight));
  drawSentence(byId("forest"), set, sentences[chosen], view.basis, view.symbol);
}

function render() {
  if (grammars.length) renderSymbols();
  if (sets.length) renderTrees();
}

function change(changes) {
  view = { ...view, ...changes };
  render();
  history.replaceState(view, "");
}

// A link is a step that Back undoes.
function follow(changes, target) {
  history.pushState(view, "", `#${target.id}`);
  change(changes);
  show(target);
}

function show(target) {
  target.scrollIntoView();
  target.focus({ preventScroll: true });
}

const grammarOf = (entry) => grammars.indexOf(entry.closest(".grammar"));
const entryView = (entry) => ({ grammar: grammarOf(entry), entry: entry.id });

function treesView(entry) {
  const set = sets.findIndex(({ isCorpus, sources }) => isCorpus && sources.some(({ grammar }) => grammar === grammarOf(entry)));
  const basis = sets[set].sources.findIndex(({ grammar }) => grammar === grammarOf(entry));
  return { ...UNFILTERED, set, basis, symbol: entry.id };
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#symbol-'], a[data-symbol]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const entry = byId(link.dataset.symbol ?? link.getAttribute("href").slice(1));
  if (link.dataset.symbol) follow(treesView(entry), byId("trees"));
  else follow(entryView(entry), entry);
});

const CONTROLS = {
  grammar: ({ value }) => ({ grammar: Number(value), entry: "" }),
  search: ({ value }) => ({ query: value }),
  set: ({ value }) => ({ ...UNFILTERED, query: view.query, set: Number(value) }),
  symbol: ({ value }) => ({ symbol: value }),
  basis: ({ value }) => ({ basis: Number(value) }),
  differing: ({ checked }) => ({ differing: checked }),
  sentence: ({ value }) => ({ sentence: Number(value) }),
};
for (const kind of ["input", "change"]) {
  document.addEventListener(kind, ({ target }) => {
    if ((kind === "input") === (target.type === "search")) change(CONTROLS[target.name || target.id](target));
  });
}

// An address that is new to the history keeps the view, unless it names a symbol.
function arrive() {
  const entry = !remembered() && location.hash.startsWith("#symbol-") && byId(location.hash.slice(1));
  change(remembered() ?? (entry ? entryView(entry) : {}));
  if (entry) show(entry);
}
addEventListener("popstate", arrive);
addEventListener("pageshow", render);
let drawnWidth = innerWidth;
addEventListener("resize", () => {
  if (drawnWidth !== innerWidth) render();
  drawnWidth = innerWidth;
});
arrive();
