"""One module per library, each run in a process and an environment of its own.

A module has a function for each kind of work that it can do. The function does the set-up, and returns the step that
is timed. A step takes the number of a declined case and returns an answer that JSON can hold.
"""
