"""Programs that build what the package ships. They run from a clone, and are not in the wheel."""
