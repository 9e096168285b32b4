"""The stages that a recipe can name, and what each needs prepared."""
