"""Test reports, as JUnit and its relatives write them."""
