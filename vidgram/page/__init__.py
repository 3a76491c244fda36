"""One HTML page that shows what a study learned."""
