# A kept result or a source is no rule's output. When the user asks for one by its path, a rule of that name gives it.

# Snakemake learns its targets only after it has read the rules.
for target in sorted(word for word in set(sys.argv) if "/" in word):
    if any(rule.is_producer(marker_of(target)) for rule in workflow.rules):

        rule:
            name:
                target
            input:
                asking_for(target),
            localrule: True
