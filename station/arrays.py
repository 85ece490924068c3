"""Names for the array types that pass between modules."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

# OpenCV's annotations do not carry element types, so each use states its dtype and shape in a comment.
Array: TypeAlias = NDArray[Any]
