"""The search for a dual bound that covers the unscored parent sets and uses acyclicity."""
