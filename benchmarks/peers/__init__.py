"""The models and pipelines that kinlens is compared with, and the way to run them beside ours."""
