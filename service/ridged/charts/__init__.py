"""Answers as Vega-Lite charts, and a model as a page.

A caller's names reach a chart only through `text.shown`, as a title or as a value in its data.
They never become a field's name, a key to group by, or part of an expression.
"""
