"""The two papers' experiments, from published corpora to tables and figures."""
