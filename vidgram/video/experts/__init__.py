"""The paper's video encoders (appendix A), and the experts that listen."""
