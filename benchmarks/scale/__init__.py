"""Every command at its usual size and at ten times that.

Each topic is a module whose `GROUPS` maps a generator to its usual size and to what that size counts.
The generator takes a folder, the model server and a size, and yields each row's name and run.
"""
