"""The verdicts on the two papers' claims, which open docs/paper.md and stand in the README."""
