"""Which of a study's results belong to today's inputs and settings, and replacing the others without risk."""
