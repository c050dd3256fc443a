"""What runs inside WebAssembly. Its one line to the outside is a call that the host answers."""

import gc
import io
import marshal
import sys
from importlib import import_module

from backprop_kit.grader.code.sandbox import child, trial

# A call with data sends that. A call with none waits for the next bytes.
_call = import_module("_host").call


def bundle() -> None:
    """Write out the modules that a child imports, in the form that loads fastest."""
    child.prepare()
    import_module("backprop_kit.grader.code.repair.session")
    modules, names = {}, list(sys.modules)
    for name in names[names.index("backprop_kit") :]:  # the interpreter starts with those before
        spec = getattr(sys.modules[name], "__spec__", None)
        if spec and spec.has_location and spec.name == name:
            file = spec.origin.removesuffix("c") + "c"
            modules[name] = file, marshal.dumps(spec.loader.get_code(name))
    _call(marshal.dumps(modules))


def serve() -> None:
    unread = io.BytesIO()

    def read(size: int) -> bytes:
        nonlocal unread
        if not (data := unread.read(size)):
            unread = io.BytesIO(_call(b""))
            data = unread.read(size)
        return data

    greeting = trial.greeting()
    child.prepare()
    gc.freeze()
    gc.enable()
    _call(greeting)
    child.serve(read, _call)
