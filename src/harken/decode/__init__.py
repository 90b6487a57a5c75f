"""Grammars, state graphs and the Viterbi search over them."""
