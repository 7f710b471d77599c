"""Running the project's code in a sandbox: scripts that show a defect, and the tests."""
