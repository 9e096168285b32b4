"""Faces in one picture or video: finding, aligning, describing, comparing, tracking and ageing them."""
