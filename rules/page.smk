# The page of a study.

PAGE_FILES = []
