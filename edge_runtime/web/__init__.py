"""The album in a browser: a Flask application that reaches the album only through `Library`."""
