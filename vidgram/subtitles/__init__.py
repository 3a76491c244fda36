"""From users' files to what is said in each video, and when."""
