"""The Jinja2 templates of `symrates report`."""
