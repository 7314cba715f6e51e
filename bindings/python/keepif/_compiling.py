"""Keeps torch.compile out of the verbs, which need real memory and not traced tensors."""

from collections.abc import Callable
from functools import wraps
from sys import modules
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


def untraced(function: Callable[P, R]) -> Callable[P, R]:
    """As torch.compiler.disable, but it imports nothing: loading the compiler takes seconds."""
    disabled: Callable[P, R] | None = None

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        nonlocal disabled
        if disabled is None:
            # The compiler sets this name when it is all but loaded. `hasattr` would find it
            # half loaded too, which a finalizer can meet.
            if "torch._dynamo" not in modules or "_dynamo" not in vars(modules["torch"]):
                return function(*args, **kwargs)
            # All the verbs share this code, so compiling it would soon hit the limit on variants.
            modules["torch"]._dynamo.eval_frame.skip_code(code)
            disabled = modules["torch"].compiler.disable(function)
        return disabled(*args, **kwargs)

    code = call.__code__  # type: ignore[attr-defined]
    call._torchdynamo_disable = True  # type: ignore[attr-defined]  # the graph ends at the caller
    return call
