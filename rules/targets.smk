# A download is no rule's output. When the user asks for one by its path, a rule of that name retrieves it.

SOURCE_PATHS = {os.path.relpath(study.path(name)) for name in study.sources}

# Snakemake learns its targets only after it has read the rules.
for target in sorted(word for word in set(sys.argv) if "/" in word and os.path.relpath(word) in SOURCE_PATHS):

    rule:
        name:
            target
        input:
            downloads(target),
        localrule: True
