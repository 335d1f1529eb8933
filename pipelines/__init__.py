"""Label tweets: is it a real disaster, what emotion does it carry, which emoji fits?"""

import os
from typing import TYPE_CHECKING, Any

# ONNX Runtime reads this on its first import, and otherwise sends telemetry and writes under the home folder.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from pipelines.inference.labeler import Labeler

__all__ = ["Labeler"]


def __getattr__(name: str) -> Any:
    # Lazy, so that commands which label nothing do not load ONNX Runtime.
    if name == "Labeler":
        from pipelines.inference.labeler import Labeler

        return Labeler
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
