"""The PCFG that generates the example's sentences and reference trees."""

import random

from nltk import PCFG, Nonterminal, Tree

MIN_WORDS, MAX_WORDS = 3, 14

WORDS = {
    "det": "the a this",
    "the": "the",
    "pronoun": "it something",
    "and": "and",
    "shape": "circle square triangle cross ring bar",
    "colour": "red green blue yellow purple white",
    "size": "big small",
    "shade": "dark bright",
    "degree": "very quite",
    "manner": "slowly quickly",
    "time": "now then",
    "side": "left right top bottom",
    "beside": "above below near",
    "toward": "to toward",
    "while": "while as",
    "acts": "rises falls bounces shakes grows shrinks",
    "moves": "moves slides",
    "affects": "pushes chases orbits",
    "becomes": "turns becomes",
    "command": "lift drop shake",
    "move": "move slide",
    "paint": "paint make",
}
"""The word classes. A class draws its words with equal probability."""

# A symbol's label in the reference trees is the part before the underscore. S_clause narrates the grounding example.
# Every bracketing of a fixed chain of words is equally likely. So phrases here recur in several places, give way to
# single words and are coordinated, which is the evidence that a grammar inducer needs.
_PHRASES = """
S -> S_description [0.75] | S_instruction [0.25]
S_description -> NP VP [0.8] | time NP VP [0.08] | SBAR NP VP [0.12]
S_instruction -> VP_orders [0.75] | time VP_orders [0.15] | SBAR VP_orders [0.1]
S_clause -> NP_base VP_clause [1.0]
S_subordinate -> NP VP_act [1.0]
SBAR -> while S_subordinate [1.0]
NP -> NP_base [0.5] | NP_base PP_place [0.2] | pronoun [0.3]
NP_base -> det shape [0.45] | det colour shape [0.3] | det size shape [0.1]
NP_base -> det ADJP_size shape [0.07] | det ADJP_colour shape [0.08]
NP_side -> the side [1.0]
PP_place -> beside NP_base [0.7] | beside pronoun [0.3]
PP_path -> toward NP_side [1.0]
PP_goal -> toward NP [1.0]
VP -> VP_act [0.6] | VP_act and VP_act [0.4]
VP_act -> acts [0.1] | acts ADVP [0.17] | acts SBAR [0.1] | affects NP [0.23] | affects NP_base ADVP [0.07]
VP_act -> moves PP_path [0.05] | moves ADVP PP_path [0.02] | moves PP_goal [0.11] | moves ADVP PP_goal [0.05]
VP_act -> becomes ADJP_colour [0.05] | becomes colour [0.05]
VP_orders -> VP_command [0.6] | VP_command and VP_command [0.4]
VP_clause -> acts [0.6] | acts ADVP [0.2] | moves PP_path [0.2]
VP_command -> command NP [0.25] | command NP ADVP [0.2] | command NP_base SBAR [0.1]
VP_command -> move NP PP_path [0.09] | move NP PP_goal [0.21] | paint NP ADJP_colour [0.08] | paint NP colour [0.07]
ADJP_size -> degree size [1.0]
ADJP_colour -> shade colour [1.0]
ADVP -> manner [0.4] | degree manner [0.6]
"""

GRAMMAR = PCFG.fromstring(
    _PHRASES
    + "\n".join(
        f"{name} -> '{word}' [{1 / len(words.split())}]" for name, words in WORDS.items() for word in words.split()
    )
)


def sample_derivation(rng: random.Random, start: str = "S") -> Tree:
    """A tree over the grammar's own symbols, redrawn until it has MIN_WORDS to MAX_WORDS words."""
    while True:
        tree = _expand(Nonterminal(start), rng)
        if MIN_WORDS <= len(tree.leaves()) <= MAX_WORDS:
            return tree


def format_reference(derivation: Tree) -> str:
    """The derivation on one line, with Penn Treebank phrase labels and XX for every word's tag."""
    if derivation.label() in WORDS:
        return f"(XX {derivation[0]})"
    label = derivation.label().partition("_")[0]
    if len(derivation) == 1 and derivation[0].label().startswith(f"{label}_"):
        return format_reference(derivation[0])
    return f"({label} {' '.join(map(format_reference, derivation))})"


def _expand(symbol: Nonterminal, rng: random.Random) -> Tree:
    rules = GRAMMAR.productions(lhs=symbol)
    (rule,) = rng.choices(rules, [rule.prob() for rule in rules])
    return Tree(symbol.symbol(), [part if isinstance(part, str) else _expand(part, rng) for part in rule.rhs()])
