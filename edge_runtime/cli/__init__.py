"""The `kinlens` command line. Each module holds the commands of one subject, and `main` gathers them."""
