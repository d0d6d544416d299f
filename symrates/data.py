"""Where the built-in cases and the templates are."""

from pathlib import Path


def data_folder(name: str) -> Path:
    """A wheel has the folder inside the package, and a checkout has it beside the package."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name
