"""Measuring the council on labelled commits, beside one general reviewer."""
