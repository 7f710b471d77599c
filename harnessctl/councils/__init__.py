"""Seating, fan-out, cross-examination, roll-up, the revise loop and the gate."""
