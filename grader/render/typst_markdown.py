"""Moved to prose/typst.py."""

from backprop_kit.grader.render.prose.typst import markdown_typst

__all__ = ["markdown_typst"]
