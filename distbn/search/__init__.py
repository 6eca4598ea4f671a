"""Branch and cut: the node loop, its plug-in protocols, the search tree and the proof log."""
