"""From speech to sentences (section 3.1)."""
