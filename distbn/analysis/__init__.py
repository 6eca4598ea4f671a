"""Top-k classes, margins, audits and the bootstrap, as clients of the solvers and `Learner`."""
