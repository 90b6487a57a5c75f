"""The inner loops of the Viterbi search.

A frame takes two steps: `propose` lists the states that the live paths can reach, and `settle`
adds their scores and prunes. A scorer that is costly calls them from its own Numba loop, and
between them fills in only the columns `graph.column[paths.reached[:count]]`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harken.decode.graph import Indices, Scores, StateGraph
from harken.jit import jit

NEVER = np.float32(-np.inf)


class Paths(NamedTuple):
    """The live paths, and a ring of their recent history with one row a frame.

    A token's `origin` is twice its parent's place in the row before, plus 1 if it came through a
    junction. `totals` are the live tokens' scores, less the best one's; `clock` holds the frames
    so far and the sum of those best scores. The last three arrays are scratch, one value a node.
    """

    states: Indices
    origins: Indices
    gains: Scores
    counts: Indices
    totals: Scores
    clock: NDArray[np.float64]
    beam: float
    best: Scores
    parent: Indices
    reached: Indices


@jit
def propose(graph: StateGraph, paths: Paths) -> int:
    """Take every arc from the live states. Returns how many states are now in `paths.reached`."""
    first, target, weight = graph.first, graph.target, graph.weight
    best, parent, reached = paths.best, paths.parent, paths.reached
    frame, states = int(paths.clock[0]), len(graph.column)
    row = (frame - 1) % len(paths.counts)
    live = paths.counts[row] if frame else 0
    # States fill `reached` from the front, and junctions from the back.
    count, junctions = 0, 0
    if frame == 0:
        junctions, reached[-1] = 1, graph.start
        best[graph.start], parent[graph.start] = 0, 0
    turn = 0
    while turn < live + junctions:
        if turn < live:
            node, total, origin = paths.states[row, turn], paths.totals[turn], 2 * turn
        else:
            node = reached[live - turn - 1]
            total, origin = best[node], parent[node] + 1
            best[node] = NEVER
        turn += 1
        for arc in range(first[node], first[node + 1]):
            to, score = target[arc], total + weight[arc]
            if score > best[to] and score >= -paths.beam:
                if best[to] == NEVER:
                    if to < states:
                        reached[count] = to
                        count += 1
                    else:
                        junctions += 1
                        reached[-junctions] = to
                best[to], parent[to] = score, origin
    return count


@jit
def settle(graph: StateGraph, paths: Paths, count: int, scores: Scores) -> None:
    """Add one frame's (columns,) scores to the proposed states, and keep those within the beam."""
    best, reached, column = paths.best, paths.reached, graph.column
    top, bottom = NEVER, -NEVER
    for i in range(count):
        best[reached[i]] += scores[column[reached[i]]]
        top, bottom = max(top, best[reached[i]]), min(bottom, best[reached[i]])
    floor, room = max(float(top) - paths.beam, float(bottom)), len(paths.totals)
    if count > room:
        ceiling = float(top)
        for _ in range(12):
            middle, above = (floor + ceiling) / 2, 0
            for i in range(count):
                above += best[reached[i]] >= middle
            if above >= room:
                floor = middle
            else:
                ceiling = middle
    row, kept, top_kept = int(paths.clock[0]) % len(paths.counts), 0, False
    for i in range(count):
        state = reached[i]
        # The last place is held for the best state, in case ties fill the row first.
        has_room = kept < room - 1 or (kept < room and (top_kept or best[state] == top))
        if best[state] >= floor and has_room:
            paths.states[row, kept], paths.origins[row, kept] = state, paths.parent[state]
            paths.gains[row, kept], paths.totals[kept] = scores[column[state]], best[state] - top
            top_kept = top_kept or best[state] == top
            kept += 1
        best[state] = NEVER
    paths.counts[row] = kept
    paths.clock[0] += 1
    paths.clock[1] += top


@jit
def advance(graph: StateGraph, paths: Paths, scores: Scores) -> None:
    """Take (frames, columns) scores."""
    for frame in range(len(scores)):
        settle(graph, paths, propose(graph, paths), scores[frame])


@jit
def trace(paths: Paths, token: int, states: Indices, begins: Indices, gains: Scores) -> None:
    """Fill the three (frames,) arrays with the end of a live token's path."""
    now = int(paths.clock[0])
    for back in range(1, len(states) + 1):
        row = (now - back) % len(paths.counts)
        states[-back], gains[-back] = paths.states[row, token], paths.gains[row, token]
        begins[-back], token = paths.origins[row, token] & 1, paths.origins[row, token] >> 1


@jit
def step_back(paths: Paths, tokens: Indices, frames: int) -> int:
    """Move tokens back by frames, or until they have all met. Returns the frames moved."""
    now = int(paths.clock[0])
    for back in range(frames):
        row, met = (now - 1 - back) % len(paths.counts), True
        for i in range(len(tokens)):
            met = met and tokens[i] == tokens[0]
        if met:
            return back
        for i in range(len(tokens)):
            tokens[i] = paths.origins[row, tokens[i]] >> 1
    return frames


@jit
def exits(graph: StateGraph, paths: Paths, scores: Scores, tokens: Indices) -> None:
    """Fill two (junctions,) arrays with the best live path that can step to each junction."""
    row = (int(paths.clock[0]) - 1) % len(paths.counts)
    for token in range(paths.counts[row]):
        state = paths.states[row, token]
        for arc in range(graph.first[state], graph.first[state + 1]):
            junction = graph.target[arc] - len(graph.column)
            score = paths.totals[token] + graph.weight[arc]
            if junction >= 0 and score > scores[junction]:
                scores[junction], tokens[junction] = score, token
