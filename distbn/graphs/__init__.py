"""Graphs over named variables: DAGs, CPDAGs (essential graphs) and imsets."""
