"""Settings for `jupyter lab --config=notebooks/.jupyter.py`."""

import platform
from pathlib import Path
from typing import Any

from jupyter_server.services.contents.largefilemanager import (
    AsyncLargeFileManager,
)


class Files(AsyncLargeFileManager):
    async def get(self, *args: Any, **kwargs: Any) -> Any:
        """Name this Python in a notebook, or opening it is a change."""
        model = await super().get(*args, **kwargs)
        if model["type"] == "notebook" and model["content"]:
            language = model["content"].metadata.get("language_info", {})
            if language.get("name") == "python":
                language["version"] = platform.python_version()
        return model


c = get_config()  # noqa: F821
c.ServerApp.contents_manager_class = Files
# Serve the whole clone, so that links to the manual work.
c.ServerApp.root_dir = str(Path(__file__).resolve().parents[1])
c.LabApp.default_url = "/lab/tree/notebooks"
